import { join, relative, resolve, sep } from 'node:path'
import { unseal } from '../../model/value.ts'
import type { ResourceType } from '../../resource/handlers.ts'
import type { Target, TargetServices } from '../../resource/target.ts'
import { directory } from './directory.ts'
import { file } from './file.ts'
import { hostOf } from './host.ts'
import { localProcess } from './process.ts'

export function localTypes(folder: string): ResourceType[] {
  return [directory, file, localProcess(join(folder, 'logs'))]
}

/** Refuses the paths that lead out of a folder. */
function confined(type: ResourceType, root: string): ResourceType {
  const isOutside = (path: unknown) =>
    typeof path === 'string' && relative(root, resolve(root, path)).split(sep)[0] === '..'
  return {
    ...type,
    validate: (props) => [
      ...(type.validate?.(props) ?? []),
      ...['Path', 'WorkingDirectory']
        .filter((key) => isOutside(unseal(props)[key]))
        .map((key) => `${key} must be inside the folder that this server allows.`),
    ],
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
