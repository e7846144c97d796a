import { createHash } from 'node:crypto'
import { InputError } from '../../../model/errors.ts'
import { isList, isMap, mapValues, type Props, unseal, type Value } from '../../../model/value.ts'
import { compare } from '../../../plan/compare.ts'
import { toNumber } from '../../../resource/conform.ts'
import { anything, dictionary, integer, number, object, text } from '../../../resource/define.ts'
import type { Child, Facts, NestingContext } from '../../../resource/facts.ts'
import { planBatches } from '../../../resource/rolling.ts'
import { environmentWithin, namesTemplate, resolveType } from '../../../template/hot/environment.ts'
import { GROUP_ATTRIBUTES, MEMBERS } from '../../../template/hot/references.ts'
import { METADATA, type Member, type Roster, rosterOf } from '../../../template/hot/roster.ts'
import { LIMITS } from '../../../template/limits.ts'
import { atLeast, IN_PLACE } from './shared.ts'

// What the three kinds of group share. Each is a nested stack whose template is a roster of its members.

export const memberDefinition = object(
  { type: text({ required: true }), properties: dictionary(anything()), metadata: dictionary(anything()) },
  { ...IN_PLACE, required: true },
)

export const rollingSettings = {
  min_in_service: integer({ check: atLeast(0) }),
  max_batch_size: integer({ check: atLeast(1) }),
  pause_time: number({ check: atLeast(0) }),
}

export const GROUP_FACTS = {
  attributes: Object.fromEntries([...GROUP_ATTRIBUTES, MEMBERS].map((name) => [name, {}])),
  updatable: true,
} satisfies Partial<Facts>

export function membersIn(attributes: Props | undefined): Props[] {
  const members = attributes?.[MEMBERS]
  return isList(members) ? members.filter((member) => isMap(member)) : []
}

export function groupAttributes(outputs: Props): Props {
  const members = membersIn(outputs)
  return {
    ...outputs,
    refs: members.map(({ ref = null }) => ref),
    refs_map: Object.fromEntries(members.map(({ name, ref }) => [name as string, ref])),
    current_size: members.length,
  }
}

export function earlierRoster({ previous }: NestingContext): Roster | undefined {
  return previous && rosterOf(previous.source)
}

/** The names of the members that stay once an update is over. */
export function namesIn(roster: Roster | undefined): string[] {
  return roster?.members.filter(({ transient }) => !transient).map(({ name }) => name) ?? []
}

/** `undefined` while it is not known. */
export function sizeOf(value: Value | undefined): number | undefined {
  const size = toNumber(unseal(value ?? null))
  if (size !== undefined && size > LIMITS.resources)
    throw new InputError(`a group of ${size} is past the limit of ${LIMITS.resources} resources`)
  return size
}

export function parametersOf(properties: Props, metadata?: Value): Props {
  return mapValues({ ...properties, [METADATA]: metadata }, (value: Value) => value ?? undefined)
}

export function childOf(roster: Omit<Roster, 'parameters'>, parameters: Props, context: NestingContext): Child {
  const { parent, logicalId, line } = context
  const text = JSON.stringify({ ...roster, parameters: Object.keys(parameters).sort() })
  const environment = { ...environmentWithin(parent, logicalId), isGroup: true }
  return { source: { file: parent.file, base: parent.base, line, text, environment }, parameters }
}

function settingsOf(policy: Value | undefined) {
  if (policy === undefined || policy === null) return undefined
  const given = unseal(policy)
  if (!isMap(given)) throw new InputError('the settings for batches must be a map that is known beforehand')
  const stranger = Object.keys(given).find((key) => !Object.hasOwn(rollingSettings, key))
  if (stranger) throw new InputError(`batches have no setting ${stranger}`)
  const setting = (key: string, least: number) => {
    const value = toNumber(given[key] ?? least)
    if (value === undefined || value < least) throw new InputError(`${key} must be a known number of at least ${least}`)
    return value
  }
  return {
    maxBatchSize: Math.floor(setting('max_batch_size', 1)),
    minInService: Math.floor(setting('min_in_service', 0)),
    pauseMs: 1000 * setting('pause_time', 0),
  }
}

function inBatches(names: readonly string[], size: number, first: readonly string[], pauseMs: number) {
  // Each member waits for each one of the batch before.
  if (Math.min(names.length, size) * first.length + Math.max(names.length - size, 0) * size > LIMITS.expandedValues)
    throw new InputError('batches of this size are past the limit for so large a group')
  return names.map((name, n) => {
    const start = n - (n % size)
    const after = start === 0 ? first : names.slice(start - size, start)
    return { name, after, pauseMs: after.length > 0 ? pauseMs : 0 }
  })
}

interface Alike {
  /** With `type`, `properties` and `metadata`. */
  readonly definition: Value | undefined
  readonly names: readonly string[]
  /** Names that no member has. */
  unused(count: number): string[]
  readonly rolling: Value | undefined
  readonly batchCreate?: Value
  readonly roster: Pick<Roster, 'indexVar' | 'removed' | 'next'>
}

/** The stack of a group whose members share one definition. `undefined` while that is not known. */
export function childOfAlike(group: Alike, context: NestingContext): Child | undefined {
  const { definition, names } = group
  const { type, properties = {}, metadata } = isMap(definition) ? definition : {}
  if (typeof type !== 'string' || !isMap(properties)) return undefined
  const parameters = parametersOf(properties, metadata)
  const resolved = resolveType(environmentWithin(context.parent, context.logicalId), names[0] ?? '0', type)
  const template = namesTemplate(resolved) ? context.lookup('document', resolved) : undefined
  const digest = createHash('sha256')
    .update(typeof template === 'string' ? template : resolved)
    .digest('base64')

  const earlier = earlierRoster(context)
  const existing = new Set(namesIn(earlier))
  const [rolling, creating] = [settingsOf(group.rolling), settingsOf(group.batchCreate)]
  let members: Omit<Member, 'type'>[] = names.map((name) => ({ name }))
  if (!earlier && creating) members = inBatches(names, creating.maxBatchSize, [], creating.pauseMs)
  if (earlier && rolling) {
    const isChanged = earlier.digest !== digest || compare(context.previous?.parameters, parameters) !== 'same'
    const [staying, added] = [names.filter((name) => existing.has(name)), names.filter((name) => !existing.has(name))]
    const { batches, spare } = planBatches({ size: names.length }, staying.length, rolling)
    const spares = group.unused(isChanged ? spare : 0)
    // The order holds even when nothing seems changed, since that is how a rollback sees it.
    members = [
      ...inBatches(staying, batches[0] ?? 1, isChanged ? [...added, ...spares] : [], isChanged ? rolling.pauseMs : 0),
      ...added.map((name) => ({ name })),
      ...spares.map((name) => ({ name, transient: true })),
    ].sort((a, b) => Number(a.name) - Number(b.name))
  }
  return childOf({ ...group.roster, digest, members: members.map((one) => ({ ...one, type })) }, parameters, context)
}
