import {
  CreateNetworkAclEntryCommand,
  DeleteNetworkAclEntryCommand,
  type NetworkAclEntry as Live,
  ReplaceNetworkAclEntryCommand,
  type RuleAction,
} from '@aws-sdk/client-ec2'
import { type Call, done } from '../../../resource/handlers.ts'
import { pick } from '../shared/changes.ts'
import { direct } from '../shared/handler.ts'
import { observed } from '../shared/observe.ts'
import { claim, createClaimed, hasClaimed } from '../shared/ownership.ts'
import { stages, until } from '../shared/waiting.ts'
import { rangeAs } from './cidr.ts'
import { acls } from './network-acl.ts'
import { ec2 } from './service.ts'

interface Entry extends Pick<Live, 'CidrBlock' | 'Ipv6CidrBlock' | 'Egress' | 'PortRange'> {
  readonly NetworkAclId: string
  readonly RuleNumber: number
  readonly Protocol: number
  readonly RuleAction: RuleAction
  readonly Icmp?: Live['IcmpTypeCode']
}

const [WITH_PORTS, WITH_ICMP] = [
  ['6', '17'],
  ['1', '58'],
]

const placeOf = ({ Egress, RuleNumber }: Pick<Live, 'Egress' | 'RuleNumber'>) =>
  `${Egress ? 'egress' : 'ingress'}|${RuleNumber}`
const idOf = ({ props }: Call<Entry>) => `${props.NetworkAclId}|${placeOf(props)}`

function request({ Icmp, Protocol, Egress = false, ...rest }: Entry) {
  return { ...rest, Egress, Protocol: String(Protocol), IcmpTypeCode: Icmp }
}

async function lookUp(call: Call<Entry>, id = idOf(call)): Promise<Live | undefined> {
  const [aclId = ''] = id.split('|')
  return (await acls.get(call, aclId))?.Entries?.find((entry) => `${aclId}|${placeOf(entry)}` === id)
}

export default direct<Entry>({
  properties: [
    'NetworkAclId',
    'RuleNumber',
    'Egress',
    'Protocol',
    'RuleAction',
    'CidrBlock',
    'Ipv6CidrBlock',
    'Icmp',
    'PortRange',
  ],
  notes: ['Its id is ACL|ingress|NUMBER or ACL|egress|NUMBER, where CloudFormation makes up a name.'],

  async create(call) {
    const claiming = await claim(call, `The entry ${idOf(call)}`, () => lookUp(call))
    if (claiming) return claiming
    const make = () => ec2.send(call, new CreateNetworkAclEntryCommand(request(call.props)))
    const waiting = await stages(call, {
      create: () => createClaimed<unknown>(call, () => lookUp(call), make),
      // Its delete goes by the listing.
      listed: until(() => lookUp(call)),
    })
    return waiting ?? done({ physicalId: idOf(call), attributes: { Id: idOf(call) } })
  },

  find: async (call) => (hasClaimed(call) && (await lookUp(call)) ? idOf(call) : undefined),

  async read(call) {
    const entry = await lookUp(call, call.physicalId)
    if (!entry) return undefined
    const { props } = call
    const { Protocol = '' } = entry
    const live = {
      ...pick(entry, ['RuleNumber', 'Egress']),
      NetworkAclId: call.physicalId.split('|')[0],
      Protocol: Number(Protocol),
      RuleAction: entry.RuleAction === props.RuleAction?.toLowerCase() ? props.RuleAction : entry.RuleAction,
      CidrBlock: rangeAs(props.CidrBlock, entry.CidrBlock),
      Ipv6CidrBlock: rangeAs(props.Ipv6CidrBlock, entry.Ipv6CidrBlock),
      // EC2 drops what the protocol has no use for.
      ...(WITH_PORTS.includes(Protocol) && { PortRange: entry.PortRange }),
      ...(WITH_ICMP.includes(Protocol) && { Icmp: entry.IcmpTypeCode }),
    }
    return { props: observed(props, live, { Egress: false }), attributes: { Id: call.physicalId } }
  },

  async update(call) {
    if (call.changed.size > 0) await ec2.send(call, new ReplaceNetworkAclEntryCommand(request(call.props)))
    return done()
  },

  async delete(call) {
    const input = pick(request(call.props), ['NetworkAclId', 'RuleNumber', 'Egress'])
    if (await lookUp(call)) await ec2.remove(call, new DeleteNetworkAclEntryCommand(input))
    return done()
  },
})
