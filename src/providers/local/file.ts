import { createHash } from 'node:crypto'
import {
  type BigIntStats,
  chmodSync,
  linkSync,
  lstatSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { resolve } from 'node:path'
import { codeOf } from '../../model/errors.ts'
import type { Json } from '../../model/value.ts'
import { defineResource, text } from '../../resource/define.ts'
import { done, ResourceError, wait } from '../../resource/handlers.ts'
import {
  cannotWrite,
  draftOf,
  hasIdentity,
  identityOf,
  modeProperty,
  observedMode,
  occupied,
  pathId,
  pathName,
  pathProperty,
  statOf,
  toMode,
} from './paths.ts'

const sha256 = (content: string | Buffer) => createHash('sha256').update(content).digest('hex')

/** Writes a draft and gives it its name in one step, so that a reader never sees half a file. */
function place(
  path: string,
  token: string,
  { Content, Mode }: { Content: string; Mode: string },
  name: (draft: string, path: string) => void,
): Json {
  const draft = draftOf(path, token)
  try {
    rmSync(draft, { force: true })
    writeFileSync(draft, Content, { flag: 'wx', mode: 0o600, flush: true })
    chmodSync(draft, toMode(Mode))
    name(draft, path)
  } catch (error) {
    if (statOf(draft)) rmSync(draft)
    throw codeOf(error) === 'EEXIST' ? occupied(path) : cannotWrite(path, error)
  }
  return identityOf(lstatSync(path, { bigint: true }))
}

/** The very file that was written, or one with nothing in it but what was written. */
function isOurs(path: string, stats: BigIntStats, memory: Json | undefined, contents: readonly string[]): boolean {
  const holds = (content: string) =>
    Number(stats.size) === Buffer.byteLength(content) && readFileSync(path).equals(Buffer.from(content))
  return stats.isFile() && (hasIdentity(stats, memory) || contents.some(holds))
}

export const file = defineResource({
  type: 'Local::File',
  properties: {
    Path: pathProperty,
    Content: text({ change: 'no-interruption', default: '' }),
    Mode: { ...modeProperty('0644'), secretDefault: '0600' },
  },
  attributes: {
    Sha256: {
      from: ['Content'],
      predict: ({ Content }) =>
        typeof Content === 'string' && !Content.includes('{{resolve:') ? sha256(Content) : undefined,
    },
  },
  id: pathId,
  name: pathName,

  create({ props, token, stack, resume }) {
    const path = resolve(stack.directory, props.Path)
    const draft = draftOf(path, token)
    if (resume === 'placed') {
      rmSync(draft, { force: true })
      return done({ attributes: { Sha256: sha256(props.Content) } })
    }
    // The draft stays linked until the file is on record: until then it is the proof of who made it.
    const [stats, drafted] = [statOf(path), statOf(draft)]
    const memory = stats && stats.ino === drafted?.ino ? identityOf(stats) : place(path, token, props, linkSync)
    return wait(0, { physicalId: path, memory, resume: 'placed' })
  },

  read({ physicalId, props }) {
    const stats = statOf(physicalId)
    if (!stats?.isFile()) return undefined
    const content = readFileSync(physicalId)
    return {
      props: { Content: content.toString(), Mode: observedMode(stats, props.Mode) },
      attributes: { Sha256: sha256(content) },
      memory: identityOf(stats),
    }
  },

  update({ physicalId, props, token, memory, earlier }) {
    const stats = statOf(physicalId)
    if (stats && !isOurs(physicalId, stats, memory, [props.Content, ...earlier.map((state) => state.props.Content)])) {
      throw new ResourceError(
        `Something else has taken the place of ${physicalId}, and this stack did not create it. Move it away first`,
        { untouched: true },
      )
    }
    return done({ memory: place(physicalId, token, props, renameSync), attributes: { Sha256: sha256(props.Content) } })
  },

  delete({ physicalId, props, memory }) {
    const stats = statOf(physicalId)
    if (stats && !isOurs(physicalId, stats, memory, [props.Content]))
      return done({ note: `Left alone: this stack did not create what is now at ${physicalId}` })
    if (stats) rmSync(physicalId)
    return done()
  },
})
