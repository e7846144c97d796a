import {
  CreateTagsCommand,
  DeleteTagsCommand,
  type Filter,
  type ResourceType,
  type TagSpecification,
} from '@aws-sdk/client-ec2'
import { type Call, done, type Progress, type UpdateCall, wait } from '../../../resource/handlers.ts'
import { present } from '../shared/errors.ts'
import { recallText, remember } from '../shared/memory.ts'
import type { Caller } from '../shared/step.ts'
import { initialTagList, OWNER_TAG, retag, type TagList, tagList, tagMap, visibleTags } from '../shared/tags.ts'
import { ec2, where } from './service.ts'

/** How long a create whose answer was lost is given to show up in listings. */
const LISTING_LAG_MS = 3000
const LOOK_AGAIN = 'look again'

interface Description<Live> {
  readonly resourceType: ResourceType
  /** Its create takes a client token, so sending it twice is safe. */
  readonly idempotent?: boolean
  list(caller: Caller, query: { ids?: string[]; Filters?: Filter[] }): Promise<readonly Live[] | undefined>
  idOf(live: Live): string | undefined
  /** It is deleted, and only still listed. */
  isGone?(live: Live): boolean
}

/** A kind of EC2 resource that gets its id from AWS, and so is known as ours by the tag that its create sets. */
export class Tagged<Live extends { Tags?: TagList }> {
  readonly #kind: Description<Live>

  constructor(kind: Description<Live>) {
    this.#kind = kind
  }

  async get(caller: Caller, id: string): Promise<Live | undefined> {
    return this.#first(await this.#kind.list(caller, { ids: [id] }))
  }

  async search(caller: Caller, filters: { readonly [name: string]: string }): Promise<Live | undefined> {
    return this.#first(await this.#kind.list(caller, where(filters)))
  }

  async find(call: Call<unknown>): Promise<string | undefined> {
    const known = recallText(call, 'id')
    if (known) return known
    const listed = await this.#kind.list(call, where({ [`tag:${OWNER_TAG}`]: call.instanceId }))
    // What is found may be deleted, so ownership does not rest on the filter alone.
    const live = this.#first(listed?.filter(({ Tags = [] }) => tagMap(Tags)[OWNER_TAG] === call.instanceId))
    return live && this.#kind.idOf(live)
  }

  /** `make` runs until one exists. `finish` does the rest, once the id is on record. */
  async create(
    call: Call<unknown>,
    make: (tags: { TagSpecifications: TagSpecification[] }) => Promise<string | undefined>,
    finish: (id: string) => Progress | Promise<Progress>,
  ): Promise<Progress> {
    const known = recallText(call, 'id')
    if (known) return finish(known)
    let id = call.repeated || call.resume === LOOK_AGAIN ? await this.find(call) : undefined
    if (!id && call.repeated && !this.#kind.idempotent) return wait(LISTING_LAG_MS, { resume: LOOK_AGAIN })
    const TagSpecifications = [{ ResourceType: this.#kind.resourceType, Tags: initialTagList(call, true) }]
    id ??= present(await make({ TagSpecifications }), 'an id')
    return wait(0, { memory: remember(call, { id }) })
  }

  #first(listed: readonly Live[] | undefined): Live | undefined {
    return listed?.find((live) => !this.#kind.isGone?.(live))
  }
}

export const liveTags = (call: Call<unknown>, live: { Tags?: TagList }) => tagList(visibleTags(call, live.Tags ?? []))

export function retagEc2(call: UpdateCall<unknown>, id = call.physicalId): Promise<void> {
  return retag(
    call,
    (tags) => ec2.send(call, new CreateTagsCommand({ Resources: [id], Tags: tagList(tags) })),
    (keys) => ec2.send(call, new DeleteTagsCommand({ Resources: [id], Tags: keys.map((Key) => ({ Key })) })),
  )
}

/** The update of a type that has nothing else to change in place. */
export async function updateTags(call: UpdateCall<unknown>): Promise<Progress> {
  await retagEc2(call)
  return done()
}
