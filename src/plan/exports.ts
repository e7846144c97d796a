import type { Export, Output, Stack, StandingExport } from '../model/state.ts'
import { compare } from './compare.ts'
import type { Obstacle } from './plan.ts'

/** What keeps a stack from exporting `wanted` in place of what it exports now. */
export function exportObstacles(
  wanted: readonly Export[],
  standing: readonly StandingExport[],
): (Obstacle & { logicalId: string })[] {
  const obstacles: (Obstacle & { logicalId: string })[] = []
  const clash = ({ name, output }: Export, holder: string) =>
    obstacles.push({
      kind: 'export-in-use',
      logicalId: output,
      message: `${name} is already exported by the stack ${holder}.`,
      official: `Export with name ${name} is already exported by stack ${holder}`,
    })
  const byName = new Map<string, Export>()
  for (const next of wanted) {
    const twin = byName.get(next.name)
    if (twin) clash(next, twin.stackName)
    byName.set(next.name, next)
  }
  for (const old of standing) {
    const next = byName.get(old.name)
    if (!old.own && next) clash(next, old.stackName)
    if (!old.own || old.importers.length === 0 || (next && compare(old.value, next.value) !== 'different')) continue
    const [verb, users] = [next ? 'updated' : 'deleted', old.importers.join(', ')]
    obstacles.push({
      kind: 'export-in-use',
      logicalId: old.output,
      message: `The export ${old.name} cannot be ${verb} while ${users} imports it.`,
      official: `Export ${old.name} cannot be ${verb} as it is in use by ${users}`,
    })
  }
  return obstacles
}

export function exportsOf(stack: Pick<Stack, 'id' | 'name'>, outputs: readonly Output[]): Export[] {
  return outputs.flatMap(({ exportName, value, name }) =>
    exportName === undefined
      ? []
      : [{ name: exportName, value, stackId: stack.id, stackName: stack.name, output: name }],
  )
}
