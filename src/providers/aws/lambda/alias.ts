import {
  type AliasConfiguration,
  CreateAliasCommand,
  DeleteAliasCommand,
  GetAliasCommand,
  UpdateAliasCommand,
} from '@aws-sdk/client-lambda'
import { type Call, done } from '../../../resource/handlers.ts'
import { pick, touches } from '../shared/changes.ts'
import { present } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { recallText, remember } from '../shared/memory.ts'
import { meansTheSame, observed } from '../shared/observe.ts'
import { claim, createClaimed, hasClaimed } from '../shared/ownership.ts'
import { stages } from '../shared/waiting.ts'
import { liveProvision, type Provisioned, provision, provisioned } from './provisioned.ts'
import { lambda, qualified } from './service.ts'

interface Alias extends Provisioned {
  readonly FunctionName: string
  readonly Name: string
  readonly FunctionVersion: string
  readonly Description?: string
  readonly RoutingConfig?: {
    readonly AdditionalVersionWeights?: readonly { readonly FunctionVersion: string; readonly FunctionWeight: number }[]
  }
}

function request({ FunctionName, Name, FunctionVersion, Description = '', RoutingConfig }: Alias) {
  const weights = (RoutingConfig?.AdditionalVersionWeights ?? []).map(
    (w) => [w.FunctionVersion, w.FunctionWeight] as const,
  )
  const routing = { AdditionalVersionWeights: Object.fromEntries(weights) }
  return { FunctionName, Name, FunctionVersion, Description, RoutingConfig: routing }
}

function byName(call: Call<Alias>): Promise<AliasConfiguration | undefined> {
  return lambda.find(call, new GetAliasCommand(pick(call.props, ['FunctionName', 'Name'])))
}

async function ownArn(call: Call<Alias>): Promise<string | undefined> {
  const alias = hasClaimed(call) ? await byName(call) : undefined
  return meansTheSame(alias?.FunctionVersion, call.props.FunctionVersion) ? alias?.AliasArn : undefined
}

function byArn(arn: string): { FunctionName: string; Name: string } {
  const { FunctionName, Qualifier } = qualified(arn)
  return { FunctionName, Name: Qualifier }
}

export default direct<Alias>({
  properties: [
    'FunctionName',
    'Name',
    'FunctionVersion',
    'Description',
    'RoutingConfig',
    'ProvisionedConcurrencyConfig',
  ],

  async create(call) {
    const claimed = await claim(call, `The alias ${call.props.Name}`, () => byName(call))
    if (claimed) return claimed
    const make = async () =>
      present((await lambda.send(call, new CreateAliasCommand(request(call.props)))).AliasArn, 'an alias ARN')
    const arn = recallText(call, 'arn') ?? (await createClaimed(call, () => ownArn(call), make))
    const waiting = await stages(
      call,
      {
        provision: () => call.props.ProvisionedConcurrencyConfig && provision(call, arn),
        provisioned: () => provisioned(call, arn),
      },
      () => ({ physicalId: arn, memory: remember(call, { arn }) }),
    )
    return waiting ?? done({ physicalId: arn, attributes: { AliasArn: arn } })
  },

  find: ownArn,

  async read(call) {
    const alias = await lambda.find(call, new GetAliasCommand(byArn(call.physicalId)))
    if (!alias) return undefined
    const AdditionalVersionWeights = Object.entries(alias.RoutingConfig?.AdditionalVersionWeights ?? {}).map(
      ([FunctionVersion, FunctionWeight]) => ({ FunctionVersion, FunctionWeight }),
    )
    const live = {
      ...pick(alias, ['Name', 'FunctionVersion', 'Description']),
      RoutingConfig: { AdditionalVersionWeights },
      ...(await liveProvision(call, call.physicalId)),
    }
    return { props: observed(call.props, live), attributes: { AliasArn: call.physicalId } }
  },

  async update(call) {
    const provisions = touches(call, 'ProvisionedConcurrencyConfig')
    const keeps = call.props.ProvisionedConcurrencyConfig !== undefined
    const waiting = await stages(call, {
      // An alias with provisioned concurrency may not point at $LATEST, and would provision the new version in vain.
      release: () => provisions && !keeps && provision(call, call.physicalId),
      point: () =>
        touches(call, 'FunctionVersion', 'Description', 'RoutingConfig') &&
        lambda.send(call, new UpdateAliasCommand(request(call.props))),
      provision: () => provisions && keeps && provision(call, call.physicalId),
      provisioned: () => provisioned(call, call.physicalId),
    })
    return waiting ?? done()
  },

  async delete(call) {
    await lambda.remove(call, new DeleteAliasCommand(byArn(call.physicalId)))
    return done()
  },
})
