import { setMaxListeners } from 'node:events'
import { Redactor } from '../model/redactor.ts'
import type { StackContext } from '../model/stack-context.ts'
import { type Desired, type Instance, lastDesired, type PendingCall } from '../model/state.ts'
import {
  hasSecret,
  type Json,
  type JsonMap,
  mapValues,
  own,
  type Props,
  reveal,
  Secret,
  seal,
  type Value,
} from '../model/value.ts'
import { childOf, compare, keysOfBoth } from '../plan/compare.ts'
import { attributeOf, sourcesOf } from '../plan/forecast.ts'
import type { Call, Done, ExistingCall, NeedsReplacement, ResourceType, Wait } from '../resource/handlers.ts'
import { generateName } from '../resource/names.ts'
import { propsToSend } from './secure-references.ts'

// Between stored instances, where secrets are sealed, and handlers, which see plain values.

/** What a call takes from the operation that makes it. */
export type Occasion = Pick<
  Call,
  'token' | 'repeated' | 'startedAt' | 'rollingBack' | 'signal' | 'signals' | 'report'
> & { readonly stack: StackContext }

const opened = (value: Value | undefined) => (value === undefined ? value : reveal(value))

export function callFor(type: ResourceType, instance: Instance, desired: Desired, occasion: Occasion): ExistingCall {
  const { id, logicalId } = instance
  // A handler may have many requests in flight, and each listens to it.
  setMaxListeners(0, occasion.signal)
  return {
    ...occasion,
    type: type.type,
    logicalId,
    props: reveal(propsToSend(type, desired)),
    tags: desired.tags ?? {},
    instanceId: id,
    resume: opened(instance.pending?.resume),
    memory: opened(instance.memory),
    updatePolicy: reveal(desired.updatePolicy ?? {}),
    creationPolicy: reveal(desired.creationPolicy ?? {}),
    physicalId: reveal(instance.physicalId ?? ''),
    attributes: reveal(instance.attributes),
    generateName: (options) => generateName(occasion.stack.name, logicalId, id, options),
  }
}

/** The state that a pending call is about. */
export function subjectOf(instance: Instance, { handler }: PendingCall): Desired {
  return (handler === 'create' || handler === 'update' ? instance.attempts.at(-1) : undefined) ?? lastDesired(instance)
}

async function update(
  type: ResourceType,
  instance: Instance,
  call: ExistingCall,
): Promise<Done | Wait | NeedsReplacement> {
  const earlier = [lastDesired(instance), ...instance.attempts.slice(0, -1)].map((state) => ({
    props: reveal(propsToSend(type, state)),
    tags: state.tags ?? {},
  }))
  const differs = (props: JsonMap) =>
    keysOfBoth(props, call.props).filter(
      (key) => compare(own(props, key), own(call.props, key), childOf(type, key)) !== 'same',
    )
  const { props: previous = {}, tags: previousTags = {} } = earlier.at(-1) ?? {}
  const changed = new Set(earlier.flatMap(({ props }) => differs(props)))
  return type.update
    ? type.update({ ...call, previous, previousTags, earlier, changed })
    : { kind: 'needs-replacement' }
}

async function dispatch(
  type: ResourceType,
  instance: Instance,
  pending: PendingCall,
  call: ExistingCall,
): Promise<Done | Wait | NeedsReplacement | undefined> {
  switch (pending.handler) {
    case 'create':
      return type.create(call)
    case 'update':
      return update(type, instance, call)
    case 'release':
      return type.release?.({ ...call, successor: reveal(pending.successor ?? {}) })
    case 'restore':
      return type.restore?.(call)
    case 'delete': {
      if (instance.physicalId !== undefined) return type.delete({ ...call, snapshot: instance.disposal === 'Snapshot' })
      // Its create failed before it gave an id, and may still have made something.
      const physicalId =
        instance.attempts.length > 0 ? await type.find?.({ ...call, token: instance.id, repeated: true }) : undefined
      return physicalId === undefined ? undefined : { kind: 'wait', ms: 0, physicalId }
    }
  }
}

/** Calls the handler that an instance is waiting on, once. */
export async function invoke(
  type: ResourceType,
  instance: Instance,
  pending: PendingCall,
  occasion: Occasion,
): Promise<Done | Wait | NeedsReplacement> {
  const progress = await dispatch(
    type,
    instance,
    pending,
    callFor(type, instance, subjectOf(instance, pending), occasion),
  )
  if (progress === undefined && pending.handler !== 'create') return { kind: 'done' }
  if (
    progress?.kind === 'done' ||
    progress?.kind === 'wait' ||
    (progress?.kind === 'needs-replacement' && pending.handler === 'update')
  )
    return progress
  throw new Error(`The ${pending.handler} handler of ${type.type} must return done(...) or wait(...)`)
}

/** Seals what a handler gives back, wherever it may repeat a secret that the handler was given. */
export class Sealer {
  readonly #type: ResourceType
  readonly #props: Props
  readonly #redactors: readonly Redactor[]

  constructor(type: ResourceType, states: readonly Desired[], known: Redactor) {
    this.#type = type
    this.#props = states.at(-1)?.props ?? {}
    const given = states.flatMap(({ props, secrets }) => [props, secrets ?? null])
    const mine = hasSecret(given) ? new Redactor() : undefined
    mine?.learn(given)
    this.#redactors = mine ? [mine, known] : []
  }

  text(text: string): string {
    return this.#redactors.reduce((rest, redactor) => redactor.redact(rest), text)
  }

  id(physicalId: string): string | Secret {
    return this.text(physicalId) === physicalId ? physicalId : new Secret(physicalId)
  }

  /** For a handler's notes to itself, which may hold a secret in any form. */
  whole(value: Json | undefined): Value | undefined {
    return value === undefined || (this.#redactors.length === 0 && !this.#type.secretMemory) ? value : new Secret(value)
  }

  attributes({ attributes = {}, secretAttributes }: Pick<Done, 'attributes' | 'secretAttributes'>): Props {
    return mapValues(attributes, (value: Json, name) => {
      const attribute = attributeOf(this.#type, name)
      const isDerived = attribute?.predict !== undefined && hasSecret(sourcesOf(attribute, this.#props))
      if (secretAttributes || attribute?.secret || isDerived) return seal(value)
      return this.#redactors.reduce<Value>((rest, redactor) => redactor.taint(rest), value)
    })
  }
}
