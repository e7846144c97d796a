// A resource type of your own. Try it with:
//   anneal deploy branches template.yaml --plugin ./git-branch.mjs -p Repository=/path/to/a/repository
import { execFileSync } from 'node:child_process'
import { defineResource, done, namedBy, ResourceError, text } from 'anneal'

function git({ props }, ...args) {
  return execFileSync('git', ['-C', props.Repository, ...args], { encoding: 'utf8', stdio: 'pipe' }).trim()
}

const refOf = ({ props }) => `refs/heads/${props.Name}`
const headOf = (call) => git(call, 'for-each-ref', '--format=%(objectname)', refOf(call))
// The branch's log names the instance that made it, so a repeated create knows its own work from a stranger's.
const isOurs = (call) => git(call, 'reflog', 'show', '--format=%gs', refOf(call), '--').includes(call.instanceId)

function pointAt(call, ...expected) {
  const commit = git(call, 'rev-parse', '--verify', '--end-of-options', `${call.props.Commit}^{commit}`)
  git(call, 'update-ref', '--create-reflog', '-m', call.instanceId, refOf(call), commit, ...expected)
  return done({ physicalId: refOf(call), attributes: { Sha: commit } })
}

export default defineResource({
  type: 'Example::Git::Branch',
  properties: {
    Repository: text({ required: true, change: 'replacement' }),
    Name: text({ required: true, change: 'replacement' }),
    Commit: text({ default: 'HEAD', change: 'no-interruption' }),
  },
  attributes: { Sha: { from: ['Commit'] } },
  name: namedBy('Name', 'Repository'),
  // Commits that only this branch holds go with it.
  stateful: true,

  create(call) {
    if (!headOf(call)) return pointAt(call, '')
    if (!isOurs(call)) throw new ResourceError(`The branch ${call.props.Name} already exists`, { untouched: true })
    return pointAt(call)
  },
  read: (call) => (headOf(call) ? { props: {}, attributes: { Sha: headOf(call) } } : undefined),
  update: (call) => pointAt(call),
  delete(call) {
    if (headOf(call) && isOurs(call)) git(call, 'update-ref', '-d', refOf(call))
    return done()
  },
})
