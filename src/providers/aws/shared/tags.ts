import { isList, mapValues, own } from '../../../model/value.ts'
import type { Call, Tags, UpdateCall } from '../../../resource/handlers.ts'

/** Holds the instance id, on a resource whose name does not show who made it. */
export const OWNER_TAG = 'anneal:instance'

export type TagList = readonly { readonly Key?: string; readonly Value?: string }[]
export type DeclaredTags = TagList | { readonly [key: string]: string | number | boolean | undefined }

export function tagMap(tags: DeclaredTags | undefined): Tags {
  if (isList(tags)) return Object.fromEntries(tags.map(({ Key = '', Value = '' }) => [Key, Value]))
  return mapValues(tags ?? {}, String)
}

export function tagList(tags: Tags): { Key: string; Value: string }[] {
  return Object.entries(tags).map(([Key, Value]) => ({ Key, Value }))
}

/** A resource's own tags win over its stack's. */
function intended(state: { readonly props: unknown; readonly tags: Tags }, property: string): Tags {
  return { ...state.tags, ...tagMap((state.props as Record<string, DeclaredTags | undefined>)[property]) }
}

/** The tags to create a resource with; `undefined` for none, since several APIs refuse an empty set. */
export function initialTags(call: Call<unknown>, marked: boolean, property = 'Tags'): Tags | undefined {
  const tags = { ...intended(call, property), ...(marked && { [OWNER_TAG]: call.instanceId }) }
  return Object.keys(tags).length > 0 ? tags : undefined
}

export function initialTagList(call: Call<unknown>, marked: boolean): { Key: string; Value: string }[] | undefined {
  const tags = initialTags(call, marked)
  return tags && tagList(tags)
}

export interface TagChange {
  readonly set: Tags
  readonly unset: string[]
}

/** What an update does to the tags, if anything. A tag that the stack never set is in neither part. */
export function tagChange(call: UpdateCall<unknown>, property = 'Tags'): TagChange | undefined {
  const next = intended(call, property)
  const earlier = call.earlier.map((state) => intended(state, property))
  const set = Object.entries(next).filter(([key, value]) => earlier.some((tags) => own(tags, key) !== value))
  const unset = [...new Set(earlier.flatMap(Object.keys))].filter((key) => !Object.hasOwn(next, key))
  return set.length + unset.length > 0 ? { set: Object.fromEntries(set), unset } : undefined
}

/** For an API that takes the whole set at once. */
export function withChange(live: Tags, { set, unset }: TagChange): Tags {
  return { ...mapValues(live, (value, key) => (unset.includes(key) ? undefined : value)), ...set }
}

export async function retag(
  call: UpdateCall<unknown>,
  set: (tags: Tags) => Promise<unknown>,
  unset: (keys: string[]) => Promise<unknown>,
  property = 'Tags',
): Promise<void> {
  const change = tagChange(call, property)
  // Removals go first, to make room under the limit on tags.
  if (change && change.unset.length > 0) await unset(change.unset)
  if (change && Object.keys(change.set).length > 0) await set(change.set)
}

/** Live tags without those that a template does not spell out: AWS's, anneal's and the stack's. */
export function visibleTags(call: Call<unknown>, live: DeclaredTags | undefined, property = 'Tags'): Tags {
  const declared = intended({ props: call.props, tags: {} }, property)
  const isImplied = (key: string, value: string) =>
    key === OWNER_TAG || key.startsWith('aws:') || (own(call.tags, key) === value && !Object.hasOwn(declared, key))
  return mapValues(tagMap(live), (value, key) => (isImplied(key, value) ? undefined : value))
}
