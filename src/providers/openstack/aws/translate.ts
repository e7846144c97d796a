import { fingerprint, type JsonMap } from '../../../model/value.ts'
import { keysOfBoth } from '../../../plan/compare.ts'
import type { Call, Handlers, NeedsReplacement, Progress } from '../../../resource/handlers.ts'
import type { State } from './tags.ts'

/** How the properties `P` of an AWS type stand for the properties `N` of an OpenStack one. */
interface Translation<P, N> {
  to(state: State<P>, call: Call<P>): N
  /** Live properties back in AWS's words. Left out, the resource has none that can differ. */
  from?(live: Partial<N>, call: Call<P>): JsonMap
  attributes?(native: JsonMap, id: string, call: Call<P>): JsonMap
}

/** The handlers of an OpenStack type, taking the properties of an AWS type. */
export function translate<P, N extends JsonMap>(native: Handlers<N>, translation: Translation<P, N>): Handlers<P> {
  const inward = <C extends Call<P>>(call: C): Omit<C, 'props'> & { props: N } => ({
    ...call,
    props: translation.to(call, call),
  })

  function outward<R extends Progress | NeedsReplacement>(result: R, call: Call<P> & { physicalId?: string }): R {
    if (result.kind !== 'done') return result
    const id = result.physicalId ?? call.physicalId ?? ''
    return {
      ...result,
      attributes: translation.attributes && result.attributes && translation.attributes(result.attributes, id, call),
    }
  }

  const handlers: Handlers<P> = {
    create: async (call) => outward(await native.create(inward(call)), call),
    delete: (call) => native.delete(inward(call)),
    find: (call) => native.find?.(inward(call)),
    async read(call) {
      const live = await native.read(inward(call))
      if (!live) return undefined
      return {
        props: translation.from?.(live.props as Partial<N>, call) ?? (call.props as JsonMap),
        attributes: translation.attributes?.(live.attributes ?? {}, call.physicalId, call),
        memory: live.memory,
      }
    },
  }
  const { update, release, restore } = native as { [K in keyof Handlers<N>]: Handlers<N>[K] }
  if (update) {
    handlers.update = async (call) => {
      const props = translation.to(call, call)
      const earlier = call.earlier.map((state) => ({ props: translation.to(state, call), tags: state.tags }))
      const differing = (state: N) =>
        keysOfBoth(state, props).filter((key) => fingerprint(state[key]) !== fingerprint(props[key]))
      const previous = translation.to({ props: call.previous, tags: call.previousTags }, call)
      const changed = new Set(earlier.flatMap((state) => differing(state.props)))
      return outward(await update({ ...call, props, previous, earlier, changed }), call)
    }
  }
  if (release && restore) {
    handlers.release = (call) =>
      release({ ...inward(call), successor: translation.to({ props: call.successor, tags: call.tags }, call) })
    handlers.restore = async (call) => outward(await restore(inward(call)), call)
  }
  return handlers
}
