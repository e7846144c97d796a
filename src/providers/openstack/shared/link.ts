import { fingerprint, type JsonMap } from '../../../model/value.ts'
import { type Call, done, type Handlers, type Progress } from '../../../resource/handlers.ts'
import { type Cloud, cloudOf } from '../client/cloud.ts'
import { checkpoint, poll, stageOf, start } from './steps.ts'

/** `busy`: the service is working on it. `partial`: an interrupted step left it half-made. */
export type LinkState = 'linked' | 'absent' | 'busy' | 'partial'

/** A resource that only joins others, such as a volume and a server. `L` says which, by their ids. */
export interface Link<P, L extends JsonMap> {
  ends(cloud: Cloud, props: P): L | Promise<L>
  describe(ends: L): string
  /** The physical id. By default it is the instance's, which outlasts a change of the ends. */
  id?(ends: L): string
  state(cloud: Cloud, ends: L): Promise<LinkState>
  attach(cloud: Cloud, ends: L): Promise<unknown>
  detach(cloud: Cloud, ends: L): Promise<unknown>
  /** The two cannot exist at once. */
  clash(a: L, b: L): boolean
}

/**
 * A link has nowhere to carry a mark. Instead it is seen to be absent and claimed in memory before it is made, and
 * only claimed links are ever taken apart.
 */
export function linkHandlers<P extends JsonMap, L extends JsonMap>(
  link: Link<P, L>,
): Required<Pick<Handlers<P>, 'create' | 'read' | 'update' | 'delete' | 'find' | 'release' | 'restore'>> {
  const claimsOf = (call: Call<P>) => (call.memory ?? []) as readonly L[]
  const idOf = (call: Call<P>, ends: L) => link.id?.(ends) ?? call.instanceId

  /** One move towards `goal`; `undefined` once there. */
  async function move(cloud: Cloud, call: Call<P>, ends: L, goal: 'linked' | 'absent'): Promise<Progress | undefined> {
    const state = await link.state(cloud, ends)
    if (state === goal) return undefined
    const verb = goal === 'linked' ? 'attach' : 'detach'
    const action = `${verb} ${fingerprint(ends)}`
    if (state === 'busy') return poll(call)
    if (stageOf(call).sent === action) throw cloud.failure(`The service did not ${verb} ${link.describe(ends)}`)
    try {
      const waiting = await start(call, action, () => link[verb](cloud, ends))
      return (await link.state(cloud, ends)) === goal ? undefined : waiting
    } catch (error) {
      // The request of an interrupted try may have got there first.
      if (call.repeated && [goal, 'busy'].includes(await link.state(cloud, ends))) return poll(call)
      throw error
    }
  }

  async function converge(call: Call<P>, keep: boolean, creating = false): Promise<Progress> {
    const cloud = cloudOf(call)
    const wanted = keep ? await link.ends(cloud, call.props) : undefined
    const claims = claimsOf(call)
    const stale = claims.find((claim) => fingerprint(claim) !== fingerprint(wanted))
    if (stale) {
      const memory = claims.filter((claim) => claim !== stale)
      return (await move(cloud, call, stale, 'absent')) ?? checkpoint(call, { memory })
    }
    if (!wanted) return done()
    const physicalId = creating ? idOf(call, wanted) : undefined
    if (claims.length > 0) return (await move(cloud, call, wanted, 'linked')) ?? done({ physicalId })
    const state = await link.state(cloud, wanted)
    if (state === 'busy') return poll(call)
    if (state === 'linked') throw cloud.failure(`Something else has already attached ${link.describe(wanted)}`)
    return checkpoint(call, { physicalId, memory: [wanted] })
  }

  return {
    create: (call) => converge(call, true, true),
    update: (call) => converge(call, true),
    restore: (call) => converge(call, true),
    delete: (call) => converge(call, false),
    find: (call) => claimsOf(call).map((claim) => idOf(call, claim))[0],
    async release(call) {
      const successor = await link.ends(cloudOf(call), call.successor)
      return claimsOf(call).some((claim) => link.clash(claim, successor)) ? converge(call, false) : done()
    },
    async read(call) {
      const cloud = cloudOf(call)
      const ends = claimsOf(call)[0] ?? (await link.ends(cloud, call.props))
      return (await link.state(cloud, ends)) === 'absent' ? undefined : { props: call.props, memory: [ends] }
    },
  }
}
