import { createPatch, type Operation } from 'rfc6902'
import { isMap, type Json, type JsonMap, mapValues, own } from '../../../model/value.ts'
import type { UpdateCall } from '../../../resource/handlers.ts'
import { same } from '../shared/changes.ts'
import { tagChange, withChange } from '../shared/tags.ts'
import { type Kind, shapeTags, tagsIn, without } from './model.ts'

/** The live value with the template's edit applied. Keys that no template ever set stay as the service has them. */
function merge(
  live: Json | undefined,
  earlier: readonly (Json | undefined)[],
  next: Json | undefined,
): Json | undefined {
  if (next === undefined) return earlier.some((value) => value !== undefined) ? undefined : live
  if (!isMap(live) || !isMap(next))
    return live !== undefined && earlier.every((value) => same(value, next)) ? live : next
  const part = (value: Json | undefined, key: string) => (isMap(value) ? own(value, key) : undefined)
  return mapValues({ ...live, ...next }, (_, key) =>
    merge(
      own(live, key),
      earlier.map((value) => part(value, key)),
      own(next, key),
    ),
  )
}

/** Cloud Control patches the model that it reads, and that lacks the write-only values, so they are sent every time. */
function withWriteOnly(
  desired: Json | undefined,
  props: Json | undefined,
  [key = '', ...rest]: readonly string[],
): Json | undefined {
  if (key === '*') return same(without(props, [key, ...rest]), props) ? desired : props
  const value = isMap(props) ? own(props, key) : undefined
  if (value === undefined) return desired
  const base = isMap(desired) ? desired : {}
  return { ...base, [key]: rest.length === 0 ? value : withWriteOnly(own(base, key), value, rest) }
}

/** The JSON Patch from the live model to what the update asks for. */
export function patchFor(kind: Kind, call: UpdateCall, live: JsonMap): Operation[] {
  const { tags, writeOnly, createOnly } = kind.schema
  const edited: Record<string, Json | undefined> = { ...live }
  for (const key of call.changed) {
    edited[key] = merge(
      live[key],
      call.earlier.map(({ props }) => props[key]),
      call.props[key],
    )
  }
  if (tags) {
    const change = tagChange(call, tags.property)
    // Stack tags alone never replace a resource whose tags are fixed.
    if (call.changed.has(tags.property) || (change && !createOnly.includes(tags.property))) {
      const all = withChange(tagsIn(kind, live), change ?? { set: {}, unset: [] })
      const settable = mapValues(all, (value, key) => (key.startsWith('aws:') ? undefined : value))
      edited[tags.property] = shapeTags(kind, settable, [call.props, live])
    }
  }
  const isFixed = (path: string) => createOnly.some((fixed) => path === fixed || path.startsWith(`${fixed}.`))
  const resent = writeOnly.filter((path) => !isFixed(path))
  const touchesWriteOnly = resent.some((path) => call.changed.has(path.split('.')[0] ?? ''))
  if (same(edited, live) && !touchesWriteOnly) return []
  // A create-only value may not be sent, even inside a write-only one.
  const sendable = createOnly
    .filter((fixed) => resent.some((path) => fixed.startsWith(`${path}.`)))
    .reduce<Json | undefined>((props, fixed) => without(props, fixed.split('.')), call.props)
  const desired = resent.reduce<Json | undefined>(
    (model, path) => withWriteOnly(model, sendable, path.split('.')),
    edited,
  )
  // A service may order a list differently on each read, so a list is replaced whole and never patched by index.
  return createPatch(live, JSON.parse(JSON.stringify(desired)), (before: unknown, after: unknown, path) => {
    if (!Array.isArray(before) || !Array.isArray(after)) return undefined
    return same(before, after) ? [] : [{ op: 'replace', path: path.toString(), value: after }]
  })
}
