import type { Support } from '../../resource/target.ts'
import { HANDLERS } from './registry.ts'

const MOTO = 'moto 5.1.22; not run on AWS'

const CUSTOM: Support = {
  type: 'AWS::CloudFormation::CustomResource',
  properties: ['ServiceToken', 'ServiceTimeout'],
  testedAgainst: `${MOTO}. The provider is played by the test`,
  notes: [
    'Custom::* types work in the same way, and every other property is passed to the provider.',
    "The response comes back through anneal's staging bucket in the account.",
  ],
}

/** What the direct handlers cover. Every other type and property goes through Cloud Control. */
export async function support(): Promise<Support[]> {
  const direct = Object.entries(HANDLERS).map(async ([type, load]): Promise<Support> => {
    const { properties, lacks = [], notes = [] } = (await load()).default
    const gaps = lacks.map((path) => `A resource that uses ${path} goes through Cloud Control.`)
    return { type, properties: properties.toSorted(), testedAgainst: MOTO, notes: [...notes, ...gaps] }
  })
  return [...(await Promise.all(direct)), CUSTOM]
}
