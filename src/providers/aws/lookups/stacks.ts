import { CloudFormationClient, DescribeStacksCommand, ListExportsCommand } from '@aws-sdk/client-cloudformation'
import { Service } from '../shared/service.ts'
import type { Caller } from '../shared/step.ts'

export const cloudFormation = new Service('CLOUDFORMATION', (config) => new CloudFormationClient(config), {
  missing: /^ValidationError:.*does not exist/,
})

export async function exportValue(caller: Caller, name: string): Promise<string | undefined> {
  const all = await cloudFormation.list(
    caller,
    (NextToken) => new ListExportsCommand({ NextToken }),
    (page) => [page.Exports, page.NextToken],
  )
  return all.find(({ Name }) => Name === name)?.Value
}

export async function stackOutput(caller: Caller, key: string): Promise<string | undefined> {
  const cut = key.lastIndexOf('/')
  const found = await cloudFormation.find(caller, new DescribeStacksCommand({ StackName: key.slice(0, cut) }))
  return found?.Stacks?.[0]?.Outputs?.find(({ OutputKey }) => OutputKey === key.slice(cut + 1))?.OutputValue
}
