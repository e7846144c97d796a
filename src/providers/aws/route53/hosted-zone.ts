import {
  AssociateVPCWithHostedZoneCommand,
  ChangeTagsForResourceCommand,
  CreateHostedZoneCommand,
  DeleteHostedZoneCommand,
  DisassociateVPCFromHostedZoneCommand,
  GetHostedZoneCommand,
  ListTagsForResourceCommand,
  UpdateHostedZoneCommentCommand,
  type VPC,
} from '@aws-sdk/client-route-53'
import { type Call, done, ResourceError, type Tags, wait } from '../../../resource/handlers.ts'
import { memberChange, touches } from '../shared/changes.ts'
import { ignoring, present } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { recallText, remember } from '../shared/memory.ts'
import { observed } from '../shared/observe.ts'
import { initialTags, retag, type TagList, tagList, visibleTags } from '../shared/tags.ts'
import { asWritten, bareId, route53, spreading } from './service.ts'
import { zonesNamed } from './zones.ts'

interface HostedZone {
  readonly Name: string
  readonly HostedZoneConfig?: { readonly Comment?: string }
  readonly HostedZoneTags?: TagList
  readonly VPCs?: readonly VPC[]
}
type ZoneCall = Call<HostedZone>

const TAGS = 'HostedZoneTags'
const TAGS_A_CALL = 10

const tagged = (ResourceId: string) => ({ ResourceType: 'hostedzone', ResourceId }) as const

function inBatches<T>(items: readonly T[]): T[][] {
  return Array.from({ length: Math.ceil(items.length / TAGS_A_CALL) }, (_, n) =>
    items.slice(n * TAGS_A_CALL, (n + 1) * TAGS_A_CALL),
  )
}

async function addTags(call: ZoneCall, id: string, tags: Tags = {}): Promise<void> {
  for (const AddTags of inBatches(tagList(tags))) {
    await route53.send(call, new ChangeTagsForResourceCommand({ ...tagged(id), AddTags }))
  }
}

async function removeTags(call: ZoneCall, id: string, keys: readonly string[]): Promise<void> {
  for (const RemoveTagKeys of inBatches(keys)) {
    await route53.send(call, new ChangeTagsForResourceCommand({ ...tagged(id), RemoveTagKeys }))
  }
}

/** New VPCs come first, since a private zone may never be left without one. */
async function associate(
  call: ZoneCall,
  HostedZoneId: string,
  put: readonly VPC[],
  drop: readonly VPC[] = [],
): Promise<void> {
  if (put.length + drop.length === 0) return
  const { VPCs = [] } = await route53.get(call, new GetHostedZoneCommand({ Id: HostedZoneId }))
  const isAssociated = (vpc: VPC) => VPCs.some(({ VPCId }) => VPCId === vpc.VPCId)
  for (const VPC of put.filter((vpc) => !isAssociated(vpc))) {
    await route53.send(call, new AssociateVPCWithHostedZoneCommand({ HostedZoneId, VPC }))
  }
  for (const VPC of drop.filter(isAssociated)) {
    await route53.remove(call, new DisassociateVPCFromHostedZoneCommand({ HostedZoneId, VPC }))
  }
}

async function findByReference(call: ZoneCall): Promise<string | undefined> {
  const id = (await zonesNamed(call, call.props.Name)).find((zone) => zone.CallerReference === call.instanceId)?.Id
  return id && bareId(id)
}

async function createZone(call: ZoneCall): Promise<{ id: string; change?: string }> {
  const { Name, HostedZoneConfig, VPCs: [VPC] = [] } = call.props
  const earlier = call.repeated ? await findByReference(call) : undefined
  if (earlier) return { id: earlier }
  const command = new CreateHostedZoneCommand({
    Name,
    VPC,
    CallerReference: call.instanceId,
    HostedZoneConfig: { Comment: HostedZoneConfig?.Comment ?? '', PrivateZone: VPC !== undefined },
  })
  const made = await route53.send(call, command).catch(ignoring(/^HostedZoneAlreadyExists:/))
  if (!made) throw new ResourceError('The zone was made and is not listed yet.', { retry: true })
  return { id: bareId(present(made.HostedZone?.Id, 'a zone id')), change: made.ChangeInfo?.Id }
}

export default direct<HostedZone>({
  properties: ['Name', 'HostedZoneConfig', TAGS, 'VPCs'],

  async create(call) {
    const [Id, change] = [recallText(call, 'id'), recallText(call, 'change')]
    if (!Id) {
      const made = await createZone(call)
      return wait(0, { physicalId: made.id, memory: remember(call, made) })
    }
    const waiting = change && (await spreading(call, change))
    if (waiting) return waiting
    await associate(call, Id, call.props.VPCs?.slice(1) ?? [])
    await addTags(call, Id, initialTags(call, false, TAGS))
    const { DelegationSet } = await route53.get(call, new GetHostedZoneCommand({ Id }))
    return done({ physicalId: Id, attributes: { Id, NameServers: DelegationSet?.NameServers ?? [] } })
  },

  find: findByReference,

  async read(call) {
    const Id = call.physicalId
    const zone = await route53.find(call, new GetHostedZoneCommand({ Id }))
    if (!zone) return undefined
    const tags = await route53.get(call, new ListTagsForResourceCommand(tagged(Id)))
    const live = {
      Name: asWritten(zone.HostedZone?.Name, call.props.Name),
      HostedZoneConfig: { Comment: zone.HostedZone?.Config?.Comment },
      HostedZoneTags: tagList(visibleTags(call, tags.ResourceTagSet?.Tags, TAGS)),
      VPCs: zone.VPCs,
    }
    return { props: observed(call.props, live), attributes: { Id, NameServers: zone.DelegationSet?.NameServers ?? [] } }
  },

  async update(call) {
    const Id = call.physicalId
    const isPrivate = ({ VPCs = [] }: HostedZone) => VPCs.length > 0
    if (call.earlier.every(({ props }) => isPrivate(props) !== isPrivate(call.props))) {
      throw new ResourceError('A hosted zone cannot change between public and private.')
    }
    if (touches(call, 'HostedZoneConfig')) {
      await route53.send(
        call,
        new UpdateHostedZoneCommentCommand({ Id, Comment: call.props.HostedZoneConfig?.Comment ?? '' }),
      )
    }
    const { put, drop } = memberChange(call, (props) => props.VPCs)
    await associate(call, Id, put, drop)
    await retag(
      call,
      (tags) => addTags(call, Id, tags),
      (keys) => removeTags(call, Id, keys),
      TAGS,
    )
    return done()
  },

  async delete(call) {
    await route53.remove(call, new DeleteHostedZoneCommand({ Id: call.physicalId }))
    return done()
  },
})
