import { expect, test } from 'vitest'
import { project } from '../support/project.ts'
import { file } from './support.ts'

const reviewIn = (html) => JSON.parse(/<script type="application\/json" id="review">(.*?)<\/script>/.exec(html)[1])
const template = (text, path = 'note') => ({
  Parameters: { Word: { Type: 'String', NoEcho: true, Default: `tulip-${path}` } },
  Resources: { Note: file(path, text), Secret: file('secret', { Ref: 'Word' }), Still: file('still', '') },
})

test.for([
  ['--stack', 'app'],
  ['--from', 'old.json'],
])('plan %s as HTML holds the plan, no secret and no markup from the template', async (baseline) => {
  const { write, run, json } = project()
  await run('deploy', 'app', write('old.json', template('old')), '--yes')
  const args = ['plan', write('new.json', template('</script><!--<script>\u009b', 'moved')), ...baseline]
  const { stdout, code } = await run(...args, '--format', 'html', '--fail-on', 'replacement')
  expect(code).toBe(3)
  expect(reviewIn(stdout).plan).toEqual(await json(...args))
  expect(stdout.match(/<\/script/gi)).toHaveLength(2)
  expect(stdout).not.toMatch(/tulip|<!--|\u009b/)
})
