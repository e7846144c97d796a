import { relative, sep } from 'node:path'
import { InputError } from '../model/errors.ts'
import type { Workspace } from './workspace.ts'

async function allowsLocal({ registry }: Workspace): Promise<boolean> {
  try {
    return (await registry.type('local', 'Local::File')) !== undefined
  } catch (error) {
    if (error instanceof InputError) return false
    throw error
  }
}

/** Why a server will not change a stack that lives on its own machine. `undefined` when it will. */
export async function localLock(workspace: Workspace, name: string): Promise<string | undefined> {
  const { store, tenant, directory } = workspace
  const stack = await store.stacks.find(tenant, name)
  if (stack?.binding.target !== 'local') return undefined
  const advice = `To change it here, start the server with --allow-local ${stack.directory}`
  // The stack's relative paths start in its own folder, wherever that is.
  if (await allowsLocal(workspace))
    return relative(directory, stack.directory).split(sep)[0] === '..'
      ? `This stack lives outside ${directory}, the folder that the server may change. ${advice}`
      : undefined
  const ids = [stack.id, ...(await store.stacks.nestedIds(stack.rootId))]
  const instances = (await Promise.all(ids.map((id) => store.stacks.instances(id)))).flat()
  return instances.some(({ type }) => type.startsWith('Local::'))
    ? `This stack has files or processes on the server's own machine, which the server may not touch. ${advice}`
    : undefined
}
