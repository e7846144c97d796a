import type { StackContext } from '../../../model/stack-context.ts'
import { done, ResourceError } from '../../../resource/handlers.ts'
import type { Records } from '../../../resource/target.ts'
import { type AwsType, defineAwsType } from './facts.ts'

// OpenStack has nothing like it, so it lives in anneal's state, where a group finds it by name.

export type Launch = {
  readonly LaunchConfigurationName?: string
  readonly ImageId: string
  readonly InstanceType: string
  readonly KeyName?: string
  readonly UserData?: string
  readonly SecurityGroups?: readonly string[]
}

type Stored = { readonly owner: string; readonly launch: Launch }

const keyOf = ({ binding }: StackContext, name: string) =>
  `launch-configuration ${JSON.stringify([binding.endpoint, binding.region, binding.account, name])}`

async function storedAs(records: Records | undefined, stack: StackContext, name: string): Promise<Stored | undefined> {
  return (await records?.get(keyOf(stack, name))) as Stored | undefined
}

export async function launchNamed(records: Records | undefined, stack: StackContext, name: string): Promise<Launch> {
  const stored = await storedAs(records, stack, name)
  if (!stored) throw new ResourceError(`There is no launch configuration ${name}`)
  return stored.launch
}

export function launchConfiguration(records: Records | undefined): AwsType {
  return defineAwsType<Launch>(
    {
      type: 'AWS::AutoScaling::LaunchConfiguration',
      properties: ['LaunchConfigurationName', 'ImageId', 'InstanceType', 'KeyName', 'UserData', 'SecurityGroups'],
      only: { AssociatePublicIpAddress: [false], InstanceMonitoring: [false] },
      notes: ["It is kept in anneal's state, and makes nothing in the cloud."],
    },
    {
      async create({ props, stack, instanceId, generateName }) {
        const name = props.LaunchConfigurationName ?? generateName({ maxLength: 255 })
        const held = (await records?.claim(keyOf(stack, name), { owner: instanceId, launch: props })) as
          | Stored
          | undefined
        if (held?.owner !== instanceId)
          throw new ResourceError(`The launch configuration ${name} already exists`, { untouched: true })
        return done({ physicalId: name })
      },
      async read({ stack, physicalId }) {
        const stored = await storedAs(records, stack, physicalId)
        return stored && { props: stored.launch }
      },
      async delete({ stack, physicalId, instanceId }) {
        if ((await storedAs(records, stack, physicalId))?.owner === instanceId)
          await records?.delete(keyOf(stack, physicalId))
        return done()
      },
    },
  )
}
