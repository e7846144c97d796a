import { type Call, ResourceError, type Tags, type Wait, wait } from '../../../resource/handlers.ts'
import { alreadyExists, isFault } from './errors.ts'
import { recall, remember } from './memory.ts'
import type { Name } from './naming.ts'
import { OWNER_TAG } from './tags.ts'

/** A name, and the tags of whatever holds it now: `undefined` when nothing does. */
export interface Holder extends Name {
  tags(): Promise<Tags | undefined>
}

async function whoHolds(call: Call<unknown>, holder: Holder): Promise<'nobody' | 'us' | 'another'> {
  const tags = await holder.tags()
  if (!tags) return 'nobody'
  return !holder.fixed || tags[OWNER_TAG] === call.instanceId ? 'us' : 'another'
}

export async function isOurs(call: Call<unknown>, holder: Holder): Promise<boolean> {
  return (await whoHolds(call, holder)) === 'us'
}

/** The `find` of a type whose physical id is its name. */
export async function ownName(call: Call<unknown>, holder: Holder): Promise<string | undefined> {
  return (await isOurs(call, holder)) ? holder.name : undefined
}

/**
 * Makes a resource whose create call carries the owner tag. Gives `undefined` when an earlier try made it.
 * `clash` is the fault with which the API refuses a taken name. An API that has none is asked first.
 */
export async function createOnce<T>(
  call: Call<unknown>,
  holder: Holder,
  make: () => Promise<T>,
  clash?: RegExp,
): Promise<T | undefined> {
  async function isMade(): Promise<boolean> {
    const who = await whoHolds(call, holder)
    if (who === 'another') throw alreadyExists(holder.name)
    return who === 'us'
  }
  if (!clash) return (holder.fixed || call.repeated) && (await isMade()) ? undefined : make()
  try {
    return await make()
  } catch (error) {
    if (!isFault(error, clash)) throw error
    if (await isMade()) return undefined
    // The name is taken and nothing shows yet: reads lag behind, or a deletion is ending.
    throw new ResourceError(error.message, { retry: true })
  }
}

export function hasClaimed(call: Call<unknown>): boolean {
  return recall(call, 'claimed') === true
}

/**
 * For a resource that cannot carry a tag. Gives a checkpoint that records that its name was free, so that a later try
 * may take what it finds there for its own work; `undefined` once that is on record.
 */
export async function claim(
  call: Call<unknown>,
  name: string,
  lookUp: () => Promise<unknown>,
): Promise<Wait | undefined> {
  if (hasClaimed(call)) return undefined
  if ((await lookUp()) !== undefined) throw alreadyExists(name)
  return wait(0, { memory: remember(call, { claimed: true }) })
}

/** After `claim`: makes the resource, unless `own` finds that an earlier try did. */
export async function createClaimed<T>(
  call: Call<unknown>,
  own: () => Promise<T | undefined>,
  make: () => Promise<T>,
): Promise<T> {
  return (call.repeated ? await own() : undefined) ?? make()
}
