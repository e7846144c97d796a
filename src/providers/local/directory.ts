import { type BigIntStats, chmodSync, lstatSync, mkdirSync, readdirSync, renameSync, rmdirSync } from 'node:fs'
import { resolve } from 'node:path'
import { codeOf } from '../../model/errors.ts'
import type { Json } from '../../model/value.ts'
import { defineResource } from '../../resource/define.ts'
import { done, ResourceError, wait } from '../../resource/handlers.ts'
import {
  cannotWrite,
  draftOf,
  hasIdentity,
  hasInode,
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

function isOurs(stats: BigIntStats, memory: Json | undefined): boolean {
  // A file system that keeps no time of birth reports nothing, or the time of the last change.
  const hasNoBirth = stats.birthtimeNs === 0n || (stats.birthtimeNs === stats.ctimeNs && stats.mtimeNs < stats.ctimeNs)
  return stats.isDirectory() && (hasIdentity(stats, memory) || (hasNoBirth && hasInode(stats, memory)))
}

export const directory = defineResource({
  type: 'Local::Directory',
  properties: { Path: pathProperty, Mode: modeProperty('0755') },
  id: pathId,
  name: pathName,

  // It is made under a draft name and put on record first, so that it is known as ours from the moment it has its own.
  create({ props, token, stack, memory }) {
    const path = resolve(stack.directory, props.Path)
    const draft = draftOf(path, token)
    const stats = statOf(path)
    if (stats && isOurs(stats, memory)) return done({ physicalId: path })
    try {
      if (stats) throw occupied(path)
      if (!statOf(draft)) mkdirSync(draft, { mode: 0o700 })
      const drafted = lstatSync(draft, { bigint: true })
      if (!hasInode(drafted, memory)) return wait(0, { memory: identityOf(drafted) })
      chmodSync(draft, toMode(props.Mode))
      renameSync(draft, path)
    } catch (error) {
      if (statOf(draft)) rmdirSync(draft)
      throw error instanceof ResourceError ? error : cannotWrite(path, error)
    }
    return done({ physicalId: path })
  },

  read({ physicalId, props }) {
    const stats = statOf(physicalId)
    return stats?.isDirectory()
      ? { props: { Mode: observedMode(stats, props.Mode) }, memory: identityOf(stats) }
      : undefined
  },

  update({ physicalId, props, memory }) {
    const stats = statOf(physicalId)
    if (!stats || !isOurs(stats, memory))
      throw new ResourceError(`The folder that this stack created is no longer at ${physicalId}`, { untouched: true })
    chmodSync(physicalId, toMode(props.Mode))
    return done()
  },

  delete({ physicalId, memory }) {
    const stats = statOf(physicalId)
    if (!stats) return done()
    if (!isOurs(stats, memory))
      return done({ note: `Left alone: this stack did not create what is now at ${physicalId}` })
    try {
      rmdirSync(physicalId)
    } catch (error) {
      if (codeOf(error) !== 'ENOTEMPTY' && codeOf(error) !== 'EEXIST') throw error
      throw new ResourceError(
        `${physicalId} still holds ${readdirSync(physicalId).slice(0, 3).join(', ')}. Move that away, or retain the folder`,
      )
    }
    return done()
  },
})
