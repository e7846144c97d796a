import { type JsonMap, mapValues, own } from '../../../model/value.ts'

type Strings = { readonly [key: string]: string }

/** Metadata is text, and Heat sends any other value as JSON. */
export function asText(metadata: JsonMap): Strings {
  return mapValues(metadata, (value) => (typeof value === 'string' ? value : JSON.stringify(value)))
}

/** Live metadata in template form. */
export function asGiven(live: Strings, given: JsonMap = {}): JsonMap {
  const sent = asText(given)
  return mapValues(live, (value, key) => (own(sent, key) === value ? given[key] : value))
}

/** The wanted metadata, with the live keys that the stack never set. */
export function mergeMetadata(live: Strings, earlier: readonly JsonMap[], wanted: JsonMap): Strings {
  const foreign = Object.entries(live).filter(([key]) => !earlier.some((metadata) => Object.hasOwn(metadata, key)))
  return { ...Object.fromEntries(foreign), ...asText(wanted) }
}

/** The wanted tags, with the live ones that the stack never set. */
export function mergeTags(
  live: readonly string[] = [],
  earlier: readonly (readonly string[] | undefined)[] = [],
  wanted: readonly string[] = [],
): string[] {
  return [...new Set([...live.filter((tag) => !earlier.some((tags) => tags?.includes(tag))), ...wanted])]
}
