import type { CreateFunctionRequest, FunctionCode, FunctionConfiguration } from '@aws-sdk/client-lambda'
import type { UpdateCall } from '../../../resource/handlers.ts'
import { changedValues, pick } from '../shared/changes.ts'
import { keysOf } from '../shared/handler.ts'
import type { TagList } from '../shared/tags.ts'
import { zipInline } from './inline-code.ts'

type Settings = Pick<
  CreateFunctionRequest,
  | 'DeadLetterConfig'
  | 'Description'
  | 'Environment'
  | 'EphemeralStorage'
  | 'FileSystemConfigs'
  | 'Handler'
  | 'ImageConfig'
  | 'Layers'
  | 'LoggingConfig'
  | 'MemorySize'
  | 'Role'
  | 'Runtime'
  | 'SnapStart'
  | 'Timeout'
  | 'TracingConfig'
  | 'VpcConfig'
> & { readonly KmsKeyArn?: string }

export interface LambdaFunction extends Settings, Pick<CreateFunctionRequest, 'Architectures' | 'PackageType'> {
  readonly FunctionName?: string
  readonly Code: Omit<FunctionCode, 'ZipFile'> & { readonly ZipFile?: string }
  readonly ReservedConcurrentExecutions?: number
  readonly Tags?: TagList
}

/** What UpdateFunctionConfiguration takes, each with the value that resets it. */
export function settingDefaults(name: string): { [K in keyof Required<Settings>]: Settings[K] } {
  return {
    DeadLetterConfig: { TargetArn: '' },
    Description: '',
    Environment: { Variables: {} },
    EphemeralStorage: { Size: 512 },
    FileSystemConfigs: [],
    Handler: undefined,
    ImageConfig: {},
    KmsKeyArn: '',
    Layers: [],
    LoggingConfig: { LogFormat: 'Text', LogGroup: `/aws/lambda/${name}` },
    MemorySize: 128,
    Role: undefined,
    Runtime: undefined,
    SnapStart: { ApplyOn: 'None' },
    Timeout: 3,
    TracingConfig: { Mode: 'PassThrough' },
    VpcConfig: { SubnetIds: [], SecurityGroupIds: [], Ipv6AllowedForDualStack: false },
  }
}

export const SETTINGS = keysOf(settingDefaults(''))

export function toRequest<S extends Partial<Settings>>({ KmsKeyArn, ...rest }: S) {
  return { ...rest, KMSKeyArn: KmsKeyArn }
}

/** A key left out of a map keeps its old value in Lambda, so its default is spelt out. */
export function changedSettings(call: UpdateCall<LambdaFunction>): Partial<Settings> | undefined {
  const defaults = settingDefaults(call.physicalId)
  const changed = changedValues(call, defaults)
  for (const key of ['DeadLetterConfig', 'Environment', 'LoggingConfig', 'TracingConfig', 'VpcConfig'] as const) {
    if (changed?.[key]) Object.assign(changed, { [key]: { ...defaults[key], ...changed[key] } })
  }
  return changed
}

export function codeOf({ Code, Runtime }: LambdaFunction): FunctionCode {
  return { ...Code, ZipFile: Code.ZipFile === undefined ? undefined : zipInline(Code.ZipFile, Runtime) }
}

export function liveSettings(live: FunctionConfiguration): object {
  return {
    ...pick(live, [
      'Description',
      'Handler',
      'MemorySize',
      'Role',
      'Runtime',
      'Timeout',
      'PackageType',
      'Architectures',
    ]),
    ...pick(live, ['DeadLetterConfig', 'EphemeralStorage', 'FileSystemConfigs', 'LoggingConfig', 'TracingConfig']),
    Environment: { Variables: live.Environment?.Variables },
    ImageConfig: live.ImageConfigResponse?.ImageConfig,
    KmsKeyArn: live.KMSKeyArn,
    SnapStart: { ApplyOn: live.SnapStart?.ApplyOn },
    VpcConfig: pick(live.VpcConfig ?? {}, ['SubnetIds', 'SecurityGroupIds', 'Ipv6AllowedForDualStack']),
  }
}
