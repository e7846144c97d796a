import { createHash } from 'node:crypto'
import type { Call } from '../../../resource/handlers.ts'
import type { Member } from '../../../resource/rolling.ts'
import { type Cloud, cloudOf } from '../client/cloud.ts'
import { ports, type Server, servers, subnets } from '../client/collections.ts'
import { handlers as server } from '../nova/server.ts'
import { destroy, isBusy } from '../nova/server-actions.ts'
import { markOf } from '../shared/marks.ts'
import type { Launch } from './launch-configuration.ts'
import { allTags, noteIn, noteTag } from './tags.ts'

export type Group = {
  readonly AutoScalingGroupName?: string
  readonly LaunchConfigurationName: string
  readonly MinSize: string
  readonly MaxSize: string
  readonly DesiredCapacity?: string
  readonly AvailabilityZones?: readonly string[]
  readonly VPCZoneIdentifier?: readonly string[]
  readonly Tags?: readonly { readonly Key: string; readonly Value: string; readonly PropagateAtLaunch: boolean }[]
}

/** Nova lists a server as DELETED for a moment before it forgets it. */
const isLeaving = (one: Server) =>
  one.status === 'DELETED' || Boolean(one['OS-EXT-STS:task_state']?.endsWith('deleting'))

/** The servers of one group. Each has a numbered slot, from which its ownership mark follows. */
export class Servers {
  readonly #call: Call<Group>
  readonly #cloud: Cloud
  readonly #name: string
  #all: Server[] = []

  constructor(call: Call<Group>, name: string) {
    this.#call = call
    this.#cloud = cloudOf(call)
    this.#name = name
  }

  get staying(): Server[] {
    return this.#all.filter((one) => !isLeaving(one))
  }

  get isAtRest(): boolean {
    return !this.#all.some((one) => isLeaving(one) || isBusy(one))
  }

  get #groupTag(): string {
    return noteTag('group', this.#call.instanceId)
  }

  get #launchDigest(): string {
    return createHash('sha256').update(this.#call.props.LaunchConfigurationName).digest('hex').slice(0, 32)
  }

  #idOf(slot: number | ''): string {
    return this.#call.instanceId.slice(0, 28) + (slot === '' ? '' : slot.toString(16).padStart(8, '0'))
  }

  #holds(mark: string): boolean {
    return this.#all.some(({ tags }) => tags.includes(mark))
  }

  async look(): Promise<this> {
    const found = await this.#cloud.where(servers, { tags: this.#groupTag })
    this.#all = found.filter(({ status }) => status !== 'SOFT_DELETED')
    return this
  }

  /** With `anyLaunch`, only a server in a subnet that the group has left is outdated. */
  member(one: Server, anyLaunch = false): Member {
    const { VPCZoneIdentifier: wanted = [] } = this.#call.props
    const subnet = noteIn(one.tags, 'subnet')
    const isMisplaced = subnet === undefined ? wanted.length > 0 : !wanted.includes(subnet)
    return {
      id: one.id,
      outdated: isMisplaced || (!anyLaunch && noteIn(one.tags, 'launch') !== this.#launchDigest),
      ready: one.status === 'ACTIVE' && !isBusy(one),
    }
  }

  /** Deletes the ports that were made for servers which have gone, or never came. */
  async sweep(): Promise<void> {
    const prefix = markOf({ instanceId: this.#idOf('') })
    for (const { id, description } of await this.#cloud.list(ports, { project_id: await this.#cloud.project() }))
      if (description?.startsWith(prefix) && !this.#holds(description)) await this.#cloud.remove(ports, id)
  }

  async remove(ids: readonly string[]): Promise<void> {
    await Promise.all(ids.map((id) => destroy(this.#cloud, id)))
    await this.look()
  }

  /** Starts servers until there are `capacity`, each in the subnet or zone that has fewest. */
  async add(capacity: number, launchOf: () => Promise<Launch>): Promise<void> {
    if (this.staying.length >= capacity) return
    const [launch, { VPCZoneIdentifier: subnetIds = [], AvailabilityZones: zones = [] }] = [
      await launchOf(),
      this.#call.props,
    ]
    await this.sweep()
    const [kind, places] = subnetIds.length > 0 ? ['subnet', subnetIds] : ['zone', zones]
    const taken = this.staying.map(({ tags }) => noteIn(tags, kind))
    const load = (place: string) => taken.filter((other) => other === place).length
    const boots: Promise<unknown>[] = []
    for (let slot = 0; taken.length < capacity; slot++) {
      if (this.#holds(markOf({ instanceId: this.#idOf(slot) }))) continue
      const [place] = places.toSorted((a, b) => load(a) - load(b))
      taken.push(place)
      boots.push(this.#boot(slot, launch, kind, place))
    }
    // A failure is reported only once every request has ended, so that a rollback sees all that was made.
    for (const outcome of await Promise.allSettled(boots)) if (outcome.status === 'rejected') throw outcome.reason
    await this.look()
  }

  async #boot(slot: number, launch: Launch, kind: string, place: string | undefined): Promise<unknown> {
    const { props, tags } = this.#call
    const subnet = kind === 'subnet' ? place : undefined
    const metadata = allTags({ props: { Tags: props.Tags?.filter((tag) => tag.PropagateAtLaunch) }, tags })
    return server.create({
      ...this.#call,
      instanceId: this.#idOf(slot),
      resume: undefined,
      repeated: false,
      props: {
        name: metadata.Name ?? `${this.#name.slice(0, 200)}-${slot}`,
        metadata,
        tags: [this.#groupTag, noteTag('launch', this.#launchDigest), ...(place ? [noteTag(kind, place)] : [])],
        image: launch.ImageId,
        flavor: launch.InstanceType,
        key_name: launch.KeyName,
        availability_zone: subnet ? noteIn((await this.#cloud.find(subnets, subnet))?.tags, 'zone') : place,
        user_data: '',
        user_data_base64: launch.UserData,
        user_data_format: 'RAW',
        networks: subnet ? [{ subnet }] : [],
        security_groups: launch.SecurityGroups ?? [],
        flavor_update_policy: 'REPLACE',
        image_update_policy: 'REPLACE',
        user_data_update_policy: 'REPLACE',
      },
    })
  }
}
