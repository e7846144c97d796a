import { isList, isMap, type Json, own, unseal, type Value } from '../../../model/value.ts'
import type { Tags } from '../../../resource/handlers.ts'

export type Tagged = { readonly Tags?: readonly { readonly Key: string; readonly Value?: string }[] }

/** A resource's properties at one time, with the stack's tags at that time. */
export interface State<P> {
  readonly props: P
  readonly tags: Tags
}

const RESERVED = 'anneal:'

export function tagProblems(tags: Value | undefined): string[] {
  const keys = isList(tags) ? tags.map((tag) => (isMap(tag) ? unseal(tag).Key : undefined)) : []
  const reserved = keys.some((key) => typeof key === 'string' && key.startsWith(RESERVED))
  return reserved ? [`A tag's key must not start with "${RESERVED}".`] : []
}

/** The stack's tags and the resource's own, which win. */
export function allTags({ props, tags }: State<Tagged>): Tags {
  return { ...tags, ...Object.fromEntries((props.Tags ?? []).map(({ Key, Value = '' }) => [Key, Value])) }
}

/** A note of anneal's own among an object's Neutron tags. */
export function noteTag(key: string, value: string): string {
  return `${RESERVED}${key}=${value}`
}

export function noteIn(tags: readonly string[] | undefined, key: string): string | undefined {
  const prefix = noteTag(key, '')
  return tags?.find((tag) => tag.startsWith(prefix))?.slice(prefix.length)
}

/** The name and tags of a Neutron object, whose tags are plain text. */
export function neutronLabels(state: State<Tagged>, ...notes: string[]): { name?: string; tags: string[] } {
  const tags = Object.entries(allTags(state)).map(([key, value]) => `${key.replaceAll('=', '%3D')}=${value}`)
  return { name: allTags(state).Name, tags: [...tags, ...notes] }
}

export function fromNeutronTags(tags: readonly string[] = []): Tags {
  const pairs = tags.filter((tag) => !tag.startsWith(RESERVED)).map((tag) => tag.split(/=(.*)/s))
  return Object.fromEntries(pairs.map(([key = '', value = '']) => [key.replaceAll('%3D', '='), value]))
}

/** Live tags as the `Tags` property, in the template's order and without those that the stack spread. */
export function observeTags(live: Tags, { props, tags }: State<Tagged>): Json | undefined {
  const given = props.Tags ?? []
  const kept = given.flatMap((tag) => {
    const value = own(live, tag.Key)
    return value === undefined ? [] : [value === (tag.Value ?? '') ? tag : { Key: tag.Key, Value: value }]
  })
  const others = Object.entries(live).filter(
    ([key, value]) => own(tags, key) !== value && !given.some(({ Key }) => Key === key),
  )
  return props.Tags || others.length > 0 ? [...kept, ...others.map(([Key, Value]) => ({ Key, Value }))] : undefined
}
