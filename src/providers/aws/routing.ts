import type { AwsSchema } from '../../catalog/index.ts'
import { type JsonMap, own } from '../../model/value.ts'
import type { Facts } from '../../resource/facts.ts'
import { type Handlers, ResourceError } from '../../resource/handlers.ts'
import { HANDLERS } from './registry.ts'
import { type DirectHandler, uncovered } from './shared/handler.ts'
import { step } from './shared/step.ts'

/** Picks the handlers for a resource that is, or may be, in any of these states. With none, its direct handler. */
export type Chooser = (states: readonly JsonMap[]) => Promise<Handlers & Pick<DirectHandler, 'snapshots'>>

/** A type's direct handler when it covers every property in use, and otherwise Cloud Control. */
export function chooser(facts: Facts, schema: AwsSchema): Chooser {
  let loading: Promise<{ default: DirectHandler }> | undefined
  return async (states) => {
    loading ??= own(HANDLERS, facts.type)?.()
    const handler = (await loading)?.default
    const lacking = handler ? states.flatMap((props) => uncovered(handler, props)) : []
    if (handler && lacking.length === 0) return handler
    if (!schema.hasHandlers) throw new ResourceError(`${lacking[0]} is not supported on ${facts.type}.`)
    const { cloudControl } = await import('./cloud-control/handlers.ts')
    return cloudControl({ facts, schema, direct: handler })
  }
}

/** Handlers that load no more than a call needs, and report AWS's faults in the engine's terms. */
export function routed(choose: Chooser): Handlers {
  return {
    create: (given) => step(given, async (call) => (await choose([call.props])).create(call)),
    find: (given) => step(given, async (call) => (await choose([call.props])).find?.(call)),
    read: (given) => step(given, async (call) => (await choose([call.props])).read(call)),
    delete: (given) =>
      step(given, async (call) => {
        const handlers = await choose(call.snapshot ? [] : [call.props])
        if (!call.snapshot || handlers.snapshots) return handlers.delete(call)
        throw new ResourceError(
          `anneal cannot take a snapshot of ${call.type}. Take one yourself, then set the policy to Delete or Retain.`,
        )
      }),
    update: (given) =>
      step(given, async (call) => {
        const handlers = await choose([call.props, ...call.earlier.map(({ props }) => props)])
        if (handlers.update) return handlers.update(call)
        return call.changed.size === 0 ? { kind: 'done' } : { kind: 'needs-replacement' }
      }),
  }
}
