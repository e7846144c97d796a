import {
  CreateLaunchConfigurationCommand,
  type CreateLaunchConfigurationType,
  DeleteLaunchConfigurationCommand,
  DescribeLaunchConfigurationsCommand,
} from '@aws-sdk/client-auto-scaling'
import { type Call, done } from '../../../resource/handlers.ts'
import { pick } from '../shared/changes.ts'
import { ignoring } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { nameFor } from '../shared/naming.ts'
import { observed, whereDeclared } from '../shared/observe.ts'
import { claim, hasClaimed } from '../shared/ownership.ts'
import { stages, until } from '../shared/waiting.ts'
import { autoScaling } from './service.ts'

const PLAIN = [
  'EbsOptimized',
  'IamInstanceProfile',
  'ImageId',
  'InstanceType',
  'KeyName',
  'SecurityGroups',
  'SpotPrice',
  'UserData',
] as const
const CHOSEN = [
  'AssociatePublicIpAddress',
  'BlockDeviceMappings',
  'LaunchConfigurationName',
  'MetadataOptions',
  'PlacementTenancy',
] as const

type Configuration = Pick<CreateLaunchConfigurationType, (typeof PLAIN | typeof CHOSEN)[number]> & {
  readonly InstanceMonitoring?: boolean
}

const nameOf = (call: Call<Configuration>) => nameFor(call, call.props.LaunchConfigurationName, { maxLength: 255 })

async function lookUp(call: Call<Configuration>, name: string) {
  const query = { LaunchConfigurationNames: [name] }
  return (await autoScaling.get(call, new DescribeLaunchConfigurationsCommand(query))).LaunchConfigurations?.[0]
}

export default direct<Configuration>({
  properties: [...PLAIN, ...CHOSEN, 'InstanceMonitoring'],

  async create(call) {
    const { name, fixed } = nameOf(call)
    const claiming = fixed && (await claim(call, name, () => lookUp(call, name)))
    if (claiming) return claiming
    const InstanceMonitoring = { Enabled: call.props.InstanceMonitoring ?? true }
    const command = new CreateLaunchConfigurationCommand({
      ...call.props,
      LaunchConfigurationName: name,
      InstanceMonitoring,
    })
    const send = () => autoScaling.send(call, command)
    const waiting = await stages(
      call,
      {
        create: () => (call.repeated ? send().catch(ignoring(/^AlreadyExists(Fault)?:/)) : send()),
        // Its delete goes by the listing.
        listed: until(() => lookUp(call, name)),
      },
      () => ({ physicalId: name }),
    )
    return waiting ?? done({ physicalId: name })
  },

  async find(call) {
    const { name, fixed } = nameOf(call)
    return (!fixed || hasClaimed(call)) && (await lookUp(call, name)) ? name : undefined
  },

  async read(call) {
    const found = await lookUp(call, call.physicalId)
    if (!found) return undefined
    const live = {
      ...pick(found, PLAIN),
      ...whereDeclared(call.props, pick(found, CHOSEN)),
      InstanceMonitoring: found.InstanceMonitoring?.Enabled,
    }
    return { props: observed(call.props, live, { EbsOptimized: false, InstanceMonitoring: true }) }
  },

  async delete(call) {
    if (await lookUp(call, call.physicalId))
      await autoScaling.remove(call, new DeleteLaunchConfigurationCommand({ LaunchConfigurationName: call.physicalId }))
    return done()
  },
})
