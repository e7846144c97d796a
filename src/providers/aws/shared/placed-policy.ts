import type { Json, JsonMap } from '../../../model/value.ts'
import { type Call, done, type Handlers, type Progress, wait } from '../../../resource/handlers.ts'
import { memberChange } from './changes.ts'
import { documentText } from './documents.ts'
import { alreadyExists } from './errors.ts'
import { recallList, remember } from './memory.ts'
import { meansTheSame, observed } from './observe.ts'
import { together } from './step.ts'

/** A policy document that is put on other resources, by calls that overwrite whatever is there. */
export interface Placement<P> {
  places(props: P): readonly string[]
  /** The properties that name these places. */
  naming(places: readonly string[], props: P): JsonMap
  describe(place: string): string
  physicalId(call: Call<P>): string
  get(call: Call<P>, place: string): Promise<Json | undefined>
  put(call: Call<P>, place: string, document: string): Promise<unknown>
  clear(call: Call<P>, place: string): Promise<unknown>
}

/** A place is written only after it was seen vacant and that is on record, so no other policy is overwritten or cleared. */
export function placedPolicy<P extends { readonly PolicyDocument: Json }>(placement: Placement<P>): Handlers<P> {
  const held = (call: Call<P>, otherwise: readonly string[]) => recallList(call, 'held') ?? otherwise

  async function place(
    call: Call<P>,
    id: string,
    holding: readonly string[],
    stale: readonly string[],
  ): Promise<Progress> {
    const wanted = placement.places(call.props)
    const fresh = wanted.filter((place) => !holding.includes(place))
    if (fresh.length > 0) {
      const found = await Promise.all(fresh.map((place) => placement.get(call, place)))
      const taken = fresh.find((_, n) => found[n] !== undefined)
      if (taken) throw alreadyExists(placement.describe(taken))
      return wait(0, { physicalId: id, memory: remember(call, { held: [...holding, ...fresh] }) })
    }
    await together(stale.map((place) => placement.put(call, place, documentText(call.props.PolicyDocument))))
    await together(holding.filter((place) => !wanted.includes(place)).map((place) => placement.clear(call, place)))
    return done({ physicalId: id, attributes: { Id: id }, memory: remember(call, { held: wanted }) })
  }

  return {
    create: (call) => place(call, placement.physicalId(call), held(call, []), placement.places(call.props)),

    update(call) {
      const { put } = memberChange(call, (props) =>
        placement.places(props).map((place) => ({ place, document: props.PolicyDocument })),
      )
      const stale = put.map(({ place }) => place)
      return place(call, call.physicalId, held(call, placement.places(call.previous)), stale)
    },

    async read(call) {
      const places = placement.places(call.props)
      const found = await Promise.all(places.map((place) => placement.get(call, place)))
      const occupied = places.filter((_, n) => found[n] !== undefined)
      const documents = found.filter((document) => document !== undefined)
      if (documents.length === 0) return undefined
      const PolicyDocument = documents.find((live) => !meansTheSame(live, call.props.PolicyDocument)) ?? documents[0]
      return {
        props: observed(call.props, { ...placement.naming(occupied, call.props), PolicyDocument }),
        attributes: { Id: call.physicalId },
        memory: remember(call, { held: held(call, occupied) }),
      }
    },

    async delete(call) {
      await together(held(call, placement.places(call.props)).map((place) => placement.clear(call, place)))
      return done()
    },
  }
}
