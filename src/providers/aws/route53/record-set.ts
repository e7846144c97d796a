import {
  type AliasTarget,
  type Change,
  ChangeResourceRecordSetsCommand,
  ListResourceRecordSetsCommand,
  type ResourceRecordSet,
} from '@aws-sdk/client-route-53'
import { type Call, done, type Progress, ResourceError, wait } from '../../../resource/handlers.ts'
import { pick } from '../shared/changes.ts'
import { alreadyExists, present } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { recallList, recallText, remember } from '../shared/memory.ts'
import { meansTheSame, observed } from '../shared/observe.ts'
import { absoluteName, asWritten, bareId, canonicalName, route53, spreading } from './service.ts'
import { zonesNamed } from './zones.ts'

const ROUTING = [
  'CidrRoutingConfig',
  'Failover',
  'GeoLocation',
  'GeoProximityLocation',
  'MultiValueAnswer',
  'Region',
  'Weight',
] as const
const SENT_AS_IS = [...ROUTING, 'HealthCheckId', 'SetIdentifier', 'Type'] as const

interface RecordSet extends Pick<ResourceRecordSet, (typeof SENT_AS_IS)[number]> {
  readonly Name: string
  readonly HostedZoneId?: string
  readonly HostedZoneName?: string
  readonly AliasTarget?: Omit<AliasTarget, 'EvaluateTargetHealth'> & { readonly EvaluateTargetHealth?: boolean }
  readonly Comment?: string
  readonly ResourceRecords?: readonly string[]
  readonly TTL?: string | number
}
type RecordCall = Call<RecordSet>

const DEFAULTS = {
  AliasTarget: { EvaluateTargetHealth: false },
  MultiValueAnswer: false,
  GeoProximityLocation: { Bias: 0 },
}

/** What tells the record sets of one name apart. An update may change it. */
const slotOf = ({ Type, SetIdentifier }: Pick<RecordSet, 'Type' | 'SetIdentifier'>) =>
  `${Type} ${SetIdentifier ?? ''}`.trim()

const routingOf = (set: Pick<RecordSet, (typeof SENT_AS_IS)[number]>) =>
  set.SetIdentifier && ROUTING.find((key) => set[key] !== undefined && set[key] !== false)

function toRequest(props: RecordSet): ResourceRecordSet {
  return {
    ...pick(props, SENT_AS_IS),
    Name: props.Name,
    TTL: props.TTL === undefined ? undefined : Number(props.TTL),
    ResourceRecords: props.ResourceRecords?.length ? props.ResourceRecords.map((Value) => ({ Value })) : undefined,
    AliasTarget: props.AliasTarget && { ...DEFAULTS.AliasTarget, ...props.AliasTarget },
  }
}

function toProps(live: ResourceRecordSet, declared: RecordSet): object {
  const { AliasTarget: alias, TTL } = live
  return {
    ...pick(live, SENT_AS_IS),
    Name: asWritten(live.Name, declared.Name),
    TTL: TTL === undefined || alias ? undefined : String(TTL),
    ResourceRecords: live.ResourceRecords?.map(({ Value }) => Value),
    AliasTarget: alias && { ...alias, DNSName: asWritten(alias.DNSName, declared.AliasTarget?.DNSName) },
  }
}

function isAsDeclared(live: ResourceRecordSet, props: RecordSet): boolean {
  const declared = pick(props, [...SENT_AS_IS, 'Name', 'TTL', 'ResourceRecords', 'AliasTarget'])
  return meansTheSame(toProps(live, props), declared, DEFAULTS)
}

/** `undefined` when no zone has the name. */
async function zoneOf(call: RecordCall): Promise<string | undefined> {
  const { HostedZoneId, HostedZoneName = '' } = call.props
  const known = recallText(call, 'zone') ?? HostedZoneId
  if (known) return bareId(known)
  const [zone, another] = await zonesNamed(call, HostedZoneName)
  if (another) throw new ResourceError(`More than one hosted zone is named ${HostedZoneName}. Use HostedZoneId.`)
  return zone?.Id && bareId(zone.Id)
}

async function recordsIn(
  call: RecordCall,
  zone: string | undefined,
  slots: readonly string[],
): Promise<ResourceRecordSet[]> {
  if (!zone) return []
  const hasName = (name = '') => canonicalName(name) === canonicalName(call.props.Name)
  const lookUp = async (slot: string) => {
    const StartRecordType = slot.split(' ')[0] as ResourceRecordSet['Type']
    const start = { HostedZoneId: zone, StartRecordName: absoluteName(call.props.Name), StartRecordType }
    // The sets of one name and type come in no stated order, so an identifier serves only to go on from a page.
    const sets = await route53.list(
      call,
      (StartRecordIdentifier) => new ListResourceRecordSetsCommand({ ...start, StartRecordIdentifier }),
      (page) => [
        page.ResourceRecordSets,
        hasName(page.NextRecordName) && page.NextRecordType === StartRecordType ? page.NextRecordIdentifier : undefined,
      ],
    )
    return sets.find((set) => hasName(set.Name) && slotOf(set) === slot)
  }
  return (await Promise.all(slots.map(lookUp))).filter((set) => set !== undefined)
}

async function submit(call: RecordCall, HostedZoneId: string | undefined, Changes: Change[]): Promise<string> {
  const ChangeBatch = { Comment: call.props.Comment, Changes }
  const { ChangeInfo } = await route53.send(call, new ChangeResourceRecordSetsCommand({ HostedZoneId, ChangeBatch }))
  return present(ChangeInfo?.Id, 'a change id')
}

const deletion = (ResourceRecordSet: ResourceRecordSet): Change => ({ Action: 'DELETE', ResourceRecordSet })

/** Of the record sets in the slots that it holds or has claimed, those that are this resource's and those that are not. */
async function survey(call: RecordCall, zone: string | undefined, otherwise: readonly string[], sent = [call.props]) {
  const held = recallList(call, 'held') ?? otherwise
  const claimed = recallText(call, 'claimed')
  const live = await recordsIn(call, zone, [...new Set([...held, ...(claimed ? [claimed] : [])])])
  const own = live.filter((set) => held.includes(slotOf(set)) || sent.some((props) => isAsDeclared(set, props)))
  return { own, foreign: live.filter((set) => !own.includes(set)) }
}

/** One atomic batch puts the record set and takes away any that it replaces. */
async function converge(call: RecordCall, earlier: readonly RecordSet[]): Promise<Progress> {
  const { Name } = call.props
  const otherwise = earlier.slice(0, 1).map(slotOf)
  if (typeof call.resume === 'string') {
    return (await spreading(call, call.resume)) ?? done({ physicalId: Name, attributes: { Id: Name } })
  }
  const zone = await zoneOf(call)
  if (!zone) throw new ResourceError(`No hosted zone is named ${call.props.HostedZoneName}.`)
  const slot = slotOf(call.props)
  const held = recallList(call, 'held') ?? otherwise
  if (!held.includes(slot) && recallText(call, 'claimed') !== slot) {
    if ((await recordsIn(call, zone, [slot])).length > 0) throw alreadyExists(`The record set ${Name} ${slot}`)
    return wait(0, { memory: remember(call, { zone, held, claimed: slot }) })
  }
  // UPSERT cannot change the kind of routing.
  const reroutes = (set: ResourceRecordSet | RecordSet) =>
    slotOf(set) === slot && routingOf(set) !== routingOf(call.props)
  const isPlain =
    !call.repeated && held.every((other) => other === slot) && !call.rollingBack && !earlier.some(reroutes)
  const { own = [], foreign = [] } = isPlain ? {} : await survey(call, zone, otherwise, [call.props, ...earlier])
  if (foreign.some((set) => slotOf(set) === slot)) throw alreadyExists(`The record set ${Name} ${slot}`)
  const overwrites = (held.includes(slot) || own.length > 0) && !own.some(reroutes)
  const change = await submit(call, zone, [
    ...own.filter((set) => slotOf(set) !== slot || reroutes(set)).map(deletion),
    { Action: overwrites ? 'UPSERT' : 'CREATE', ResourceRecordSet: toRequest(call.props) },
  ])
  return wait(0, { physicalId: Name, resume: change, memory: { zone, held: [slot] } })
}

export default direct<RecordSet>({
  properties: [
    ...SENT_AS_IS,
    'Name',
    'HostedZoneId',
    'HostedZoneName',
    'AliasTarget',
    'Comment',
    'ResourceRecords',
    'TTL',
  ],
  notes: ['A record set that already exists is refused, never overwritten.'],

  create: (call) => converge(call, []),
  update: (call) =>
    converge(
      call,
      call.earlier.map(({ props }) => props),
    ),

  async find(call) {
    return (await survey(call, recallText(call, 'zone'), [])).own.length > 0 ? call.props.Name : undefined
  },

  async read(call) {
    const zone = await zoneOf(call)
    const held = recallList(call, 'held') ?? [slotOf(call.props)]
    const [live] = await recordsIn(call, zone, [slotOf(call.props)])
    if (!live) return undefined
    const props = observed(call.props, toProps(live, call.props), DEFAULTS)
    return { props, attributes: { Id: call.physicalId }, memory: remember(call, { zone, held }) }
  },

  async delete(call) {
    if (typeof call.resume === 'string') return (await spreading(call, call.resume)) ?? done()
    const zone = await zoneOf(call)
    const { own } = await survey(call, zone, [slotOf(call.props)])
    return own.length === 0 ? done() : wait(0, { resume: await submit(call, zone, own.map(deletion)) })
  },
})
