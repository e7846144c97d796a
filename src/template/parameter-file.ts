import type { Source } from '../model/source.ts'
import type { Json } from '../model/value.ts'
import { Locator } from './locator.ts'
import { parse } from './parse.ts'
import { type Node, nameOf, toJson } from './tree.ts'

/** Stands in a parameter file for "the value that the stack has now". */
export const PREVIOUS = Symbol('the previous value')

/** Reads a parameter file: the AWS CLI's list, or a map, which may stand under `Parameters`. */
export function readParameterFile(source: Source): Record<string, Json | typeof PREVIOUS> {
  const locator = new Locator(source)
  const root = parse(source, locator)
  const values = new Map<string, Json | typeof PREVIOUS>()
  const add = (name: string, value: Node | typeof PREVIOUS, at: number) => {
    if (values.has(name)) throw locator.error(at, `parameter ${name} is given twice`)
    values.set(name, value === PREVIOUS ? value : value.kind === 'scalar' ? (nameOf(value) ?? '') : toJson(value))
  }
  if (root.kind === 'list') {
    for (const item of root.items) {
      const field = (key: string) => (item.kind === 'map' ? item.entries.get(key) : undefined)
      const pair = nameOf(item)?.match(/^([^=]+)=(.*)$/s)
      const name = pair?.[1] ?? nameOf(field('ParameterKey'))
      const keep = nameOf(field('UsePreviousValue'))?.toLowerCase() === 'true'
      const value = pair ? { ...item, text: pair[2] ?? '' } : field('ParameterValue')
      if (name === undefined || keep === (value !== undefined)) {
        throw locator.error(item.at, 'each entry needs a ParameterKey, and either a ParameterValue or UsePreviousValue')
      }
      add(name, value ?? PREVIOUS, item.at)
    }
  } else if (root.kind === 'map') {
    const section = root.entries.get('Parameters') ?? root.entries.get('parameters')
    const map = section?.kind === 'map' ? section : root
    const other = map === root ? undefined : [...root.entries].find(([, node]) => node !== section)
    if (other)
      throw locator.error(other[1].at, `a parameter file holds only parameters, and this one also has ${other[0]}`)
    for (const [name, value] of map.entries) add(name, value, value.at)
  } else if (root.value === null) {
    throw locator.error(root.at, 'the parameter file is empty; write {} if it is meant to give no values')
  } else {
    throw locator.error(
      root.at,
      'a parameter file is a map of names to values, or a list of ParameterKey and ParameterValue',
    )
  }
  return Object.fromEntries(values)
}
