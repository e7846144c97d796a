import { fingerprint, type JsonMap, own } from '../../../model/value.ts'
import { type Call, done, type Handlers, ResourceError, type UpdateCall } from '../../../resource/handlers.ts'
import { type Cloud, type Collection, cloudOf } from '../client/cloud.ts'
import type { NeutronItem } from '../client/collections.ts'
import { mergeTags } from '../shared/labels.ts'
import { defaultName, givenName, marked, unmarked } from '../shared/marks.ts'
import { createOnce, poll } from '../shared/steps.ts'
import { fieldsOf } from '../shared/tables.ts'

/** What every Neutron object can hold, whether or not its Heat type has the property. */
export type Labels = { readonly name?: string; readonly description?: string; readonly tags?: readonly string[] }

interface NeutronType<P, T> {
  readonly collection: Collection<T>
  readonly properties: object
  readonly attributes: object
  readonly nameless?: boolean
  /** The whole request body. With `live` it is for an update, which must spell out the defaults that are to return. */
  body(cloud: Cloud, props: P, live?: T): JsonMap | Promise<JsonMap>
  /** The fields to send when a property has changed, where that is not just the field of the same name. */
  readonly sends?: { readonly [property: string]: readonly string[] }
  /** Fields that go in one request even when only one of them differs. */
  readonly together?: readonly string[]
  /** Brings about what the body cannot hold. */
  finish?(cloud: Cloud, call: Call<P>, live: T, earlier: readonly P[]): Promise<T>
  observe(cloud: Cloud, call: Call<P>, live: T): JsonMap | Promise<JsonMap>
  beforeDelete?(cloud: Cloud, call: Call<P>, id: string): Promise<void>
}

export type NeutronHandlers<P> = Required<Pick<Handlers<P>, 'create' | 'read' | 'update' | 'delete' | 'find'>>

/** The handlers of a Neutron object. Names repeat and a POST takes no tags, so the mark ends its description. */
export function neutronHandlers<P extends Labels, T extends NeutronItem>(type: NeutronType<P, T>): NeutronHandlers<P> {
  const { collection } = type
  const mine = (cloud: Cloud, call: Call<P>) =>
    cloud.where(collection, { description: marked(call, call.props.description) })

  const body = async (cloud: Cloud, call: Call<P>, live?: T): Promise<JsonMap> => ({
    name: type.nameless ? undefined : (call.props.name ?? defaultName(call)),
    description: marked(call, call.props.description),
    ...(await type.body(cloud, call.props, live)),
  })

  async function complete(cloud: Cloud, call: Call<P>, item: T, earlier: readonly P[]) {
    const tags = mergeTags(
      item.tags,
      earlier.map((props) => props.tags),
      call.props.tags,
    )
    if (fingerprint(tags.toSorted()) !== fingerprint(item.tags?.toSorted() ?? []))
      await cloud.act(collection, item.id, 'PUT', '/tags', { tags })
    const live = (await type.finish?.(cloud, call, item, earlier)) ?? item
    return done({ physicalId: item.id, attributes: fieldsOf({ ...live, tags }, type.attributes) })
  }

  return {
    async create(call) {
      const cloud = cloudOf(call)
      const post = async () => cloud.create(collection, await body(cloud, call))
      const made = await createOnce(cloud, call, collection, () => mine(cloud, call), post)
      if (made.kind !== 'made') return made
      // Some back ends build an object after they have answered. The next step finds it by its mark.
      if (made.item.status === 'BUILD') return poll(call, { doubted: true })
      if (made.item.status === 'ERROR')
        throw new ResourceError(`Neutron could not build ${collection.one} ${made.item.id}: it is in status ERROR`)
      return complete(cloud, call, made.item, [])
    },

    async update(call: UpdateCall<P>) {
      const cloud = cloudOf(call)
      const live = await cloud.get(collection, call.physicalId)
      const wanted = await body(cloud, call, live)
      // Neutron refuses some fields even when their value stays.
      const fields = [...call.changed]
        .flatMap((property) => own(type.sends, property) ?? [property])
        .filter(
          (field) =>
            wanted[field] !== undefined && fingerprint(wanted[field]) !== fingerprint((live as JsonMap)[field]),
        )
      if (type.together?.some((field) => fields.includes(field))) fields.push(...type.together)
      const changes = Object.fromEntries(fields.map((field) => [field, wanted[field]]))
      const item = fields.length > 0 ? await cloud.update(collection, live.id, changes) : live
      return complete(
        cloud,
        call,
        item,
        call.earlier.map(({ props }) => props),
      )
    },

    async read(call) {
      const cloud = cloudOf(call)
      const live = await cloud.find(collection, call.physicalId)
      if (!live) return undefined
      const labels = {
        name: givenName(call, live.name),
        description: unmarked(live.description),
        tags: live.tags ?? [],
      }
      const declared = Object.entries(labels).filter(([key]) => key in type.properties || key in call.props)
      const props = { ...Object.fromEntries(declared), ...(await type.observe(cloud, call, live)) }
      return { props, attributes: fieldsOf(live, type.attributes) }
    },

    async delete(call) {
      const cloud = cloudOf(call)
      await type.beforeDelete?.(cloud, call, call.physicalId)
      await cloud.remove(collection, call.physicalId)
      return done()
    },

    find: async (call) => (await mine(cloudOf(call), call))[0]?.id,
  }
}
