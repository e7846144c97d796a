import { fingerprint, hasUnknown, isList, isMap, type Props, type Value } from '../../model/value.ts'
import { compare, type Likeness, unmatched } from '../../plan/compare.ts'
import type { Property, Rule, Verdict } from '../../resource/facts.ts'
import { mapsIn, replacedIf } from './patterns.ts'
import type { Refinements } from './refinement.ts'

const ONE_INDEX = 'an update can add or remove only one global secondary index'
const FIXED_INDEX = "an index's keys and projection cannot change"

const DEFINITION: Property = {
  kind: 'map',
  properties: { Projection: { kind: 'map', properties: { NonKeyAttributes: { kind: 'list', unordered: true } } } },
}

interface Edits {
  /** How many items came or went. */
  readonly moved: number
  readonly edited: readonly (readonly [before: Props, after: Props])[]
  /** Some of the items that differ are not known well enough to be paired. */
  readonly unclear: boolean
}

/** Pairs the items that differ between two lists by the value of `key`. */
function editsBy(key: string, before: Value | undefined, after: Value | undefined): Edits {
  const items = (list: Value | undefined) => (isList(list) ? list : list === undefined ? [] : [list])
  const [gone, added] = unmatched(items(before), items(after), undefined)
  const earlier = new Map(mapsIn(gone).map((item) => [fingerprint(item[key]), item]))
  const edited = mapsIn(added).flatMap((item) => {
    const old = earlier.get(fingerprint(item[key]))
    return old ? [[old, item] as const] : []
  })
  const paired = new Set<Value>(edited.flat())
  const loose = [...gone, ...added].filter((item) => !paired.has(item))
  return { edited, moved: loose.length, unclear: loose.some((item) => !isMap(item) || hasUnknown(item[key])) }
}

function definitionChanges({ edited }: Edits): Likeness[] {
  const definition = ({ KeySchema, Projection }: Props) => ({ KeySchema, Projection })
  return edited.map(([before, after]) => compare(definition(before), definition(after), DEFINITION))
}

const refused = (reason: string, isSure: boolean): Verdict =>
  isSure ? { effect: 'not-supported', note: reason } : { effect: 'not-supported', condition: reason }

const globalIndexes: Rule = {
  worst: 'not-supported',
  summary: `no-interruption, but ${ONE_INDEX}, and ${FIXED_INDEX}`,
  decide({ before, after }) {
    const edits = editsBy('IndexName', before, after)
    const definitions = definitionChanges(edits)
    if (definitions.includes('different')) return refused(FIXED_INDEX, true)
    const isWholeUnknown = [before, after].some((side) => side !== undefined && !isList(side))
    if (edits.moved > 1 || isWholeUnknown) return refused(ONE_INDEX, !edits.unclear)
    return definitions.includes('maybe') ? refused(FIXED_INDEX, false) : 'no-interruption'
  },
}

const localIndexes: Rule = {
  worst: 'not-supported',
  summary: 'not-supported: local secondary indexes are fixed when the table is made',
  decide({ before, after }) {
    const edits = editsBy('IndexName', before, after)
    return edits.moved === 0 && definitionChanges(edits).every((likeness) => likeness === 'same')
      ? 'unchanged'
      : refused('local secondary indexes are fixed when the table is made', true)
  },
}

const attributeDefinitions: Rule = {
  worst: 'replacement',
  summary: 'no-interruption to add or remove a definition, replacement to change the type of one',
  decide({ before, after }) {
    const { edited, unclear, moved } = editsBy('AttributeName', before, after)
    const types = edited.map(([old, next]) => compare(old.AttributeType, next.AttributeType))
    if (types.includes('different')) return { effect: 'replacement', note: "an attribute's type cannot change" }
    const mayBeEdit = types.includes('maybe') || (unclear && moved > 1)
    return mayBeEdit ? replacedIf("it is replaced if an attribute's type changes") : 'no-interruption'
  },
}

export const DYNAMODB: Refinements = {
  'AWS::DynamoDB::Table': {
    changes: {
      AttributeDefinitions: attributeDefinitions,
      GlobalSecondaryIndexes: globalIndexes,
      KeySchema: 'replacement',
      LocalSecondaryIndexes: localIndexes,
    },
  },
  'AWS::DynamoDB::GlobalTable': { changes: { GlobalSecondaryIndexes: globalIndexes } },
}
