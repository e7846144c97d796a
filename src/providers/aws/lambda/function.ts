import {
  CreateFunctionCommand,
  DeleteFunctionCommand,
  DeleteFunctionConcurrencyCommand,
  type FunctionConfiguration,
  GetFunctionCommand,
  PutFunctionConcurrencyCommand,
  TagResourceCommand,
  UntagResourceCommand,
  UpdateFunctionCodeCommand,
  UpdateFunctionConfigurationCommand,
} from '@aws-sdk/client-lambda'
import type { JsonMap } from '../../../model/value.ts'
import { type Call, done, ResourceError } from '../../../resource/handlers.ts'
import { pick, touches } from '../shared/changes.ts'
import { visible } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { pendingOn } from '../shared/lag.ts'
import { arnOf, nameFor } from '../shared/naming.ts'
import { observed } from '../shared/observe.ts'
import { createOnce, type Holder, ownName } from '../shared/ownership.ts'
import type { Command } from '../shared/service.ts'
import { initialTags, retag, tagList, visibleTags } from '../shared/tags.ts'
import { PENDING, stages } from '../shared/waiting.ts'
import {
  changedSettings,
  codeOf,
  type LambdaFunction,
  liveSettings,
  SETTINGS,
  settingDefaults,
  toRequest,
} from './function-settings.ts'
import { BUSY, lambda } from './service.ts'

type FunctionCall = Call<LambdaFunction>

const DEFAULT_ARCHITECTURES = ['x86_64' as const]

const functionArn = (call: FunctionCall, name: string) => arnOf(call, 'lambda', `function:${name}`)

function holder(call: FunctionCall): Holder {
  const name = nameFor(call, call.props.FunctionName, { maxLength: 64 })
  const lookUp = () => lambda.find(call, new GetFunctionCommand({ FunctionName: name.name }))
  return { ...name, tags: () => lookUp().then((found) => found && (found.Tags ?? {})) }
}

/** Only a published version has a snapshot, so the function's own status is always off. */
function attributesOf(
  call: FunctionCall,
  name: string,
  { SnapStart }: Pick<FunctionConfiguration, 'SnapStart'>,
): JsonMap {
  const ApplyOn = SnapStart?.ApplyOn ?? 'None'
  return {
    Arn: functionArn(call, name),
    SnapStartResponse: { ApplyOn, OptimizationStatus: 'Off' },
    'SnapStartResponse.ApplyOn': ApplyOn,
    'SnapStartResponse.OptimizationStatus': 'Off',
  }
}

/** Lambda refuses a change until the last one has ended. The answer to a write spares the first look. */
async function settle(call: FunctionCall, FunctionName: string, known: FunctionConfiguration | undefined) {
  const live =
    known ?? visible(await lambda.find(call, new GetFunctionCommand({ FunctionName })), FunctionName).Configuration
  if (live?.State === 'Pending' || live?.LastUpdateStatus === 'InProgress') return PENDING
  if (live?.State === 'Failed' || live?.LastUpdateStatus === 'Failed') {
    throw new ResourceError(`Lambda could not apply the change: ${live.LastUpdateStatusReason ?? live.StateReason}`)
  }
  return undefined
}

function reserve(call: FunctionCall, FunctionName: string): Promise<unknown> {
  const { ReservedConcurrentExecutions } = call.props
  return ReservedConcurrentExecutions === undefined
    ? lambda.send(call, new DeleteFunctionConcurrencyCommand({ FunctionName }))
    : lambda.send(call, new PutFunctionConcurrencyCommand({ FunctionName, ReservedConcurrentExecutions }))
}

export default direct<LambdaFunction>({
  properties: [
    ...SETTINGS,
    'FunctionName',
    'Code',
    'Architectures',
    'PackageType',
    'ReservedConcurrentExecutions',
    'Tags',
  ],
  lacks: ['Code.S3ObjectStorageMode'],
  notes: ['Code is not checked for drift.'],

  async create(call) {
    const { props } = call
    const fn = holder(call)
    let live: FunctionConfiguration | undefined
    const waiting = await stages(
      call,
      {
        async create() {
          const command = new CreateFunctionCommand({
            ...toRequest(pick(props, SETTINGS)),
            ...pick(props, ['Architectures', 'PackageType']),
            FunctionName: fn.name,
            Code: codeOf(props),
            Tags: initialTags(call, fn.fixed),
          })
          live = await createOnce(call, fn, () => lambda.send(call, command), /^ResourceConflictException:/)
        },
        active: () => settle(call, fn.name, live),
        reserve: () => props.ReservedConcurrentExecutions !== undefined && reserve(call, fn.name),
      },
      () => ({ physicalId: fn.name }),
    )
    return waiting ?? done({ physicalId: fn.name, attributes: attributesOf(call, fn.name, props) })
  },

  find: (call) => ownName(call, holder(call)),

  async read(call) {
    const name = call.physicalId
    const found = await lambda.find(call, new GetFunctionCommand({ FunctionName: name }))
    if (!found?.Configuration) return undefined
    const live = {
      ...liveSettings(found.Configuration),
      FunctionName: call.props.FunctionName && name,
      ReservedConcurrentExecutions: found.Concurrency?.ReservedConcurrentExecutions,
      Tags: tagList(visibleTags(call, found.Tags)),
    }
    const resets = settingDefaults(name)
    const defaults = {
      ...resets,
      LoggingConfig: { ...resets.LoggingConfig, ApplicationLogLevel: 'INFO', SystemLogLevel: 'INFO' },
      Architectures: DEFAULT_ARCHITECTURES,
      PackageType: 'Zip',
    }
    // The order of layers matters, so they are reported as they are.
    const layers = (found.Configuration.Layers ?? []).map(({ Arn = '' }) => Arn)
    const props = {
      ...observed(call.props, live, defaults),
      Layers: layers.length > 0 || call.props.Layers ? layers : undefined,
    }
    return { props, attributes: attributesOf(call, name, found.Configuration) }
  },

  async update(call) {
    const { props, physicalId: FunctionName } = call
    const Resource = functionArn(call, FunctionName)
    const settings = changedSettings(call)
    // The name of the inline file follows the runtime's language.
    const newCode = touches(call, 'Code', 'Architectures') || (touches(call, 'Runtime') && 'ZipFile' in props.Code)
    let live: FunctionConfiguration | undefined
    const change = (command: Command<FunctionConfiguration>) =>
      lambda.send(call, command).then((answer) => (live = answer), pendingOn(BUSY))
    const Architectures = props.Architectures ?? DEFAULT_ARCHITECTURES
    const waiting = await stages(call, {
      configure: () =>
        settings && change(new UpdateFunctionConfigurationCommand({ FunctionName, ...toRequest(settings) })),
      configured: () => settings && settle(call, FunctionName, live),
      upload: () => newCode && change(new UpdateFunctionCodeCommand({ FunctionName, Architectures, ...codeOf(props) })),
      uploaded: () => newCode && settle(call, FunctionName, live),
      reserve: () => touches(call, 'ReservedConcurrentExecutions') && reserve(call, FunctionName),
      tags: () =>
        retag(
          call,
          (Tags) => lambda.send(call, new TagResourceCommand({ Resource, Tags })),
          (TagKeys) => lambda.send(call, new UntagResourceCommand({ Resource, TagKeys })),
        ),
    })
    return waiting ?? done({ attributes: attributesOf(call, FunctionName, props) })
  },

  async delete(call) {
    await lambda.remove(call, new DeleteFunctionCommand({ FunctionName: call.physicalId }))
    return done()
  },
})
