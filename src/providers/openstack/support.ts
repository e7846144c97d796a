import type { Support } from '../../resource/target.ts'
import { TYPES } from './types.ts'

const TESTED_AGAINST = 'OpenStack Zed, with a fake hypervisor, switch and volume back end'

export async function support(): Promise<Support[]> {
  const modules = await Promise.all(Object.values(TYPES).map((load) => load()))
  return modules.map(({ default: { type, properties, honoured, notes } }) => ({
    type,
    properties: honoured ?? Object.keys(properties),
    testedAgainst: TESTED_AGAINST,
    notes,
  }))
}
