import { join, relative, resolve, sep } from 'node:path'
import { type JsonMap, unseal } from '../../model/value.ts'
import { type Call, ResourceError, type ResourceType } from '../../resource/handlers.ts'
import type { Target, TargetServices } from '../../resource/target.ts'
import { directory } from './directory.ts'
import { file } from './file.ts'
import { hostOf } from './host.ts'
import { localProcess } from './process.ts'

export function localTypes(folder: string): ResourceType[] {
  return [directory, file, localProcess(join(folder, 'logs'))]
}

function strayPaths(root: string, start: string, props: JsonMap): string[] {
  const isOutside = (path: unknown) =>
    typeof path === 'string' && relative(root, resolve(start, path)).split(sep)[0] === '..'
  return ['Path', 'WorkingDirectory']
    .filter((key) => isOutside(props[key]))
    .map((key) => `${key} must be inside the folder that this server allows.`)
}

/** Refuses the paths that lead out of a folder. Only a call knows its stack's folder, where relative ones start. */
function confined(type: ResourceType, root: string): ResourceType {
  const guarded =
    <C extends Call, R>(handler: (call: C) => R) =>
    (call: C): R => {
      const [fault] = strayPaths(root, call.stack.directory, call.props)
      if (fault) throw new ResourceError(fault, { untouched: true })
      return handler(call)
    }
  const { create, read, update, delete: remove, find } = type
  return {
    ...type,
    validate: (props) => [...(type.validate?.(props) ?? []), ...strayPaths(root, root, unseal(props) as JsonMap)],
    create: guarded(create),
    read: guarded(read),
    update: update && guarded(update),
    delete: guarded(remove),
    find: find && guarded(find),
  }
}

export function localTarget({ folder }: TargetServices, root?: string): Target {
  const types = localTypes(folder).map((type) => (root === undefined ? type : confined(type, root)))
  return {
    bind: async () => ({
      target: 'local',
      account: '000000000000',
      region: 'local',
      partition: 'aws',
      endpoint: hostOf(folder),
    }),
    type: async (name) => types.find(({ type }) => type === name),
  }
}
