import type { Support } from '../../resource/target.ts'
import { localTypes } from './target.ts'

export async function support(): Promise<Support[]> {
  return localTypes('').map((facts) => ({
    type: facts.type,
    properties: Object.keys(facts.properties),
    testedAgainst: 'real files and processes on Linux',
    facts,
  }))
}
