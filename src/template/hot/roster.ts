import type { Source } from '../../model/source.ts'
import { type Expression, type Intrinsic, literal } from '../expression.ts'
import type { Locator } from '../locator.ts'
import type { Document, Parameter, ResourceTemplate } from '../template.ts'
import { emptyTemplate } from './document.ts'
import { environmentOf, resolveType } from './environment.ts'
import { engineType, implementationOf } from './implementation.ts'
import { MEMBERS, membersOf } from './references.ts'
import { fillThroughout } from './texts.ts'

export interface Member extends Pick<ResourceTemplate, 'after' | 'pauseMs' | 'transient'> {
  readonly name: string
  readonly type: string
  readonly dependsOn?: string
}

/** The template of a group's stack. The members' properties are its parameters, since they may be secret or unknown. */
export interface Roster {
  readonly members: readonly Member[]
  readonly parameters: readonly string[]
  /** Stands for a member's name in its properties. */
  readonly indexVar?: string
  /** The names that removal policies have retired. */
  readonly removed?: readonly string[]
  /** Of the members' template, when their type is one. */
  readonly digest?: string
  /** The number that the next new member gets, where names are never used again. */
  readonly next?: number
}

/** The parameter that holds the members' metadata. */
export const METADATA = '(metadata)'

const indexed: Intrinsic = {
  name: 'index_var',
  combine: ([value = null, placeholder, name]) => fillThroughout(value, { [placeholder as string]: name }),
}

export function rosterOf({ text }: Source): Roster {
  return JSON.parse(text)
}

export function readRoster(source: Source, locator: Locator): Document {
  const { members, parameters: names, indexVar, removed = [] } = rosterOf(source)
  const parameters = new Map(
    names.map((name): [string, Parameter] => [
      name,
      { name, type: 'json', at: 0, secret: false, declaration: {}, resolve: (given) => given },
    ]),
  )
  const resources = members.map(({ name: logicalId, type: written, dependsOn, ...pace }): ResourceTemplate => {
    const valueOf = (name: string): Expression => {
      const value: Expression = { kind: 'parameter', name, at: 0 }
      const args = [value, literal(indexVar, 0), literal(logicalId, 0)]
      return indexVar === undefined ? value : { kind: 'call', fn: indexed, args, at: 0 }
    }
    const entries = new Map(names.filter((name) => name !== METADATA).map((name) => [name, valueOf(name)]))
    const resolved = resolveType(environmentOf(source), logicalId, written)
    return {
      logicalId,
      at: 0,
      ...implementationOf(resolved, { kind: 'map', entries, at: 0 }),
      metadata: parameters.has(METADATA) ? { kind: 'parameter', name: METADATA, at: 0 } : undefined,
      dependsOn: dependsOn === undefined ? [] : [{ logicalId: dependsOn, at: 0 }],
      wording: { type: written === engineType(resolved) ? undefined : written },
      ...pace,
    }
  })
  const outputs = [
    { name: MEMBERS, at: 0, value: membersOf(resources.filter(({ transient }) => !transient)) },
    { name: 'removed_rsrc_list', at: 0, value: literal(removed, 0) },
  ]
  const template = {
    ...emptyTemplate(locator),
    resources: new Map(resources.map((one) => [one.logicalId, one])),
    outputs,
  }
  return {
    dialect: 'hot',
    source,
    locator,
    transforms: [],
    parameters,
    types: new Set(resources.map(({ type }) => type)),
    compile: () => template,
  }
}
