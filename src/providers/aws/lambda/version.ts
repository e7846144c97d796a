import {
  DeleteFunctionCommand,
  type FunctionConfiguration,
  GetFunctionCommand,
  ListVersionsByFunctionCommand,
  PublishVersionCommand,
} from '@aws-sdk/client-lambda'
import { type Call, done, ResourceError, wait } from '../../../resource/handlers.ts'
import { pick } from '../shared/changes.ts'
import { present, visible } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { recall, recallText, remember } from '../shared/memory.ts'
import { observed } from '../shared/observe.ts'
import { PENDING, stages } from '../shared/waiting.ts'
import { liveProvision, type Provisioned, provision, provisioned } from './provisioned.ts'
import { lambda, qualified } from './service.ts'

interface Version extends Provisioned {
  readonly FunctionName: string
  readonly Description?: string
  readonly CodeSha256?: string
}

async function published(call: Call<Version>): Promise<FunctionConfiguration[]> {
  const all = await lambda.list(
    call,
    (Marker) => new ListVersionsByFunctionCommand({ FunctionName: call.props.FunctionName, Marker }),
    (page) => [page.Versions, page.NextMarker],
  )
  return all.filter((version) => Number(version.Version) > 0)
}

/** A version has no token or tag. It is known by coming after the last one that was there before. */
async function ownVersion(call: Call<Version>): Promise<FunctionConfiguration | undefined> {
  const last = recall(call, 'last')
  if (typeof last !== 'number') return undefined
  return (await published(call)).find(
    ({ Version, Description }) => Number(Version) > last && Description === (call.props.Description ?? Description),
  )
}

async function publish(call: Call<Version>, last: number): Promise<string> {
  const command = new PublishVersionCommand(pick(call.props, ['FunctionName', 'Description', 'CodeSha256']))
  const version = (call.repeated ? await ownVersion(call) : undefined) ?? (await lambda.send(call, command))
  // With nothing new to publish, Lambda answers with the version that it has.
  if (Number(version.Version) <= last) {
    throw new ResourceError(
      `A version for this Lambda function exists ( ${version.Version} ). Modify the function to create a new version.`,
    )
  }
  return present(version.FunctionArn, 'a version ARN')
}

/** A version with SnapStart is pending while its snapshot is taken. */
async function active(call: Call<Version>, arn: string): Promise<typeof PENDING | undefined> {
  const { State, StateReason } =
    visible(await lambda.find(call, new GetFunctionCommand(qualified(arn))), arn).Configuration ?? {}
  if (State === 'Failed') throw new ResourceError(`Lambda could not publish the version: ${StateReason}`)
  return State === 'Pending' ? PENDING : undefined
}

const attributesOf = (arn: string) => ({ FunctionArn: arn, Version: qualified(arn).Qualifier })

export default direct<Version>({
  properties: ['FunctionName', 'Description', 'CodeSha256', 'ProvisionedConcurrencyConfig'],

  async create(call) {
    const last = recall(call, 'last')
    if (typeof last !== 'number') {
      const numbers = (await published(call)).map((version) => Number(version.Version))
      return wait(0, { memory: remember(call, { last: Math.max(0, ...numbers) }) })
    }
    const arn = recallText(call, 'arn') ?? (await publish(call, last))
    const waiting = await stages(
      call,
      {
        active: () => active(call, arn),
        provision: () => call.props.ProvisionedConcurrencyConfig && provision(call, arn),
        provisioned: () => provisioned(call, arn),
      },
      () => ({ physicalId: arn, memory: remember(call, { arn }) }),
    )
    return waiting ?? done({ physicalId: arn, attributes: attributesOf(arn) })
  },

  find: async (call) => (await ownVersion(call))?.FunctionArn,

  async read(call) {
    const found = (await lambda.find(call, new GetFunctionCommand(qualified(call.physicalId))))?.Configuration
    if (!found) return undefined
    // A version that has no description of its own shows the function's.
    const live = {
      Description: call.props.Description && found.Description,
      ...(await liveProvision(call, call.physicalId)),
    }
    return { props: observed(call.props, live), attributes: attributesOf(call.physicalId) }
  },

  // Each of these properties replaces the version, so only the resource's metadata can get here.
  update: () => done(),

  async delete(call) {
    await lambda.remove(call, new DeleteFunctionCommand(qualified(call.physicalId)))
    return done()
  },
})
