import {
  type BucketCannedACL,
  type CORSRule,
  DeleteBucketCorsCommand,
  DeleteBucketEncryptionCommand,
  DeleteBucketLifecycleCommand,
  DeleteBucketWebsiteCommand,
  type Event,
  type FilterRule,
  GetBucketAccelerateConfigurationCommand,
  GetBucketCorsCommand,
  GetBucketEncryptionCommand,
  GetBucketLifecycleConfigurationCommand,
  GetBucketLoggingCommand,
  GetBucketNotificationConfigurationCommand,
  GetBucketOwnershipControlsCommand,
  GetBucketVersioningCommand,
  GetBucketWebsiteCommand,
  GetPublicAccessBlockCommand,
  type LoggingEnabled,
  type NotificationConfigurationFilter,
  type OwnershipControls,
  type PublicAccessBlockConfiguration,
  PutBucketAccelerateConfigurationCommand,
  PutBucketAclCommand,
  PutBucketCorsCommand,
  PutBucketEncryptionCommand,
  PutBucketLifecycleConfigurationCommand,
  PutBucketLoggingCommand,
  PutBucketNotificationConfigurationCommand,
  PutBucketOwnershipControlsCommand,
  PutBucketVersioningCommand,
  PutBucketWebsiteCommand,
  PutPublicAccessBlockCommand,
  type RedirectAllRequestsTo,
  type RoutingRule,
  type ServerSideEncryptionRule,
  type TransitionDefaultMinimumObjectSize,
} from '@aws-sdk/client-s3'
import { ignoring } from '../shared/errors.ts'
import { meansTheSame } from '../shared/observe.ts'
import type { Command } from '../shared/service.ts'
import type { Caller } from '../shared/step.ts'
import { type DeclaredRule, fromLifecycleRule, toLifecycleRule } from './bucket-lifecycle.ts'
import { s3 } from './service.ts'

type Notification<Target extends string> = { readonly [K in Target]: string } & {
  readonly Event: Event
  readonly Filter?: { readonly S3Key: { readonly Rules: FilterRule[] } }
}

/** The properties of a bucket that each have a call of their own. */
export interface BucketSettings {
  readonly OwnershipControls?: OwnershipControls
  readonly PublicAccessBlockConfiguration?: PublicAccessBlockConfiguration
  readonly AccessControl?: string
  readonly VersioningConfiguration?: { readonly Status: 'Enabled' | 'Suspended' }
  readonly BucketEncryption?: {
    readonly ServerSideEncryptionConfiguration: readonly (Omit<
      ServerSideEncryptionRule,
      'ApplyServerSideEncryptionByDefault'
    > & {
      readonly ServerSideEncryptionByDefault?: ServerSideEncryptionRule['ApplyServerSideEncryptionByDefault']
    })[]
  }
  readonly AccelerateConfiguration?: { readonly AccelerationStatus: 'Enabled' | 'Suspended' }
  readonly CorsConfiguration?: {
    readonly CorsRules: readonly (Pick<CORSRule, 'AllowedHeaders' | 'AllowedMethods' | 'AllowedOrigins'> & {
      readonly Id?: string
      readonly ExposedHeaders?: string[]
      readonly MaxAge?: number
    })[]
  }
  readonly LifecycleConfiguration?: {
    readonly Rules: readonly DeclaredRule[]
    readonly TransitionDefaultMinimumObjectSize?: TransitionDefaultMinimumObjectSize
  }
  readonly LoggingConfiguration?: Pick<LoggingEnabled, 'TargetObjectKeyFormat'> & {
    readonly DestinationBucketName?: string
    readonly LogFilePrefix?: string
  }
  readonly NotificationConfiguration?: {
    readonly EventBridgeConfiguration?: { readonly EventBridgeEnabled?: boolean }
    readonly LambdaConfigurations?: readonly Notification<'Function'>[]
    readonly QueueConfigurations?: readonly Notification<'Queue'>[]
    readonly TopicConfigurations?: readonly Notification<'Topic'>[]
  }
  readonly WebsiteConfiguration?: {
    readonly IndexDocument?: string
    readonly ErrorDocument?: string
    readonly RedirectAllRequestsTo?: RedirectAllRequestsTo
    readonly RoutingRules?: readonly {
      readonly RedirectRule: RoutingRule['Redirect']
      readonly RoutingRuleCondition?: RoutingRule['Condition']
    }[]
  }
}

interface Setting<T> {
  /** Without a value, the call that returns the bucket to how a new one is. */
  put(Bucket: string, value: T | undefined): Command<unknown>
  get?(caller: Caller, Bucket: string, declared: T | undefined): Promise<unknown>
  /** For a setting that can only be suspended: whether the bucket ever had it. After a failed update it may not. */
  wasSet?(caller: Caller, Bucket: string): Promise<unknown>
}

const ALL_BLOCKED = {
  BlockPublicAcls: true,
  BlockPublicPolicy: true,
  IgnorePublicAcls: true,
  RestrictPublicBuckets: true,
}
const NONE_BLOCKED = {
  BlockPublicAcls: false,
  BlockPublicPolicy: false,
  IgnorePublicAcls: false,
  RestrictPublicBuckets: false,
}
const OWNER_ENFORCED: OwnershipControls = { Rules: [{ ObjectOwnership: 'BucketOwnerEnforced' }] }
const DEFAULT_ENCRYPTION = {
  ServerSideEncryptionByDefault: { SSEAlgorithm: 'AES256' },
  BucketKeyEnabled: false,
  BlockedEncryptionTypes: { EncryptionType: 'SSE-C' },
}

export const SETTING_DEFAULTS = {
  AccelerateConfiguration: { AccelerationStatus: 'Suspended' },
  BucketEncryption: { ServerSideEncryptionConfiguration: [DEFAULT_ENCRYPTION] },
  LifecycleConfiguration: { TransitionDefaultMinimumObjectSize: 'all_storage_classes_128K' },
  NotificationConfiguration: { EventBridgeConfiguration: { EventBridgeEnabled: false } },
  PublicAccessBlockConfiguration: NONE_BLOCKED,
  VersioningConfiguration: { Status: 'Suspended' },
}

/** For a setting that every bucket has: `undefined` when the template is silent and it is as on a new bucket. */
const unlessFresh = <T>(live: T, declared: unknown, isFresh: boolean) =>
  declared === undefined && isFresh ? undefined : live

const toNotification = ({ Event, Filter }: Notification<never>) => ({
  Events: [Event],
  Filter: Filter && { Key: { FilterRules: Filter.S3Key.Rules } },
})

function fromNotification(live: { Events?: Event[]; Filter?: NotificationConfigurationFilter }, target: object) {
  const Rules = live.Filter?.Key?.FilterRules?.map(({ Name, Value }) => ({ Name: Name?.toLowerCase(), Value }))
  return (live.Events ?? []).map((Event) => ({ ...target, Event, Filter: { S3Key: { Rules } } }))
}

/** The two that name the bucket's owner grant something only on an object. */
export function grantsNothing(acl = 'Private'): boolean {
  return ['Private', 'BucketOwnerRead', 'BucketOwnerFullControl'].includes(acl)
}

async function versioningOf(caller: Caller, Bucket: string) {
  return (await s3.get(caller, new GetBucketVersioningCommand({ Bucket }))).Status
}

/** Regions without acceleration refuse the question. */
async function accelerationOf(caller: Caller, Bucket: string) {
  const command = new GetBucketAccelerateConfigurationCommand({ Bucket })
  return (await s3.get(caller, command).catch(ignoring(/^(MethodNotAllowed|UnsupportedArgument):/)))?.Status
}

/** In the order that they are put: ownership and the public access block decide which ACLs S3 accepts. */
export const SETTINGS: { readonly [K in keyof Required<BucketSettings>]: Setting<NonNullable<BucketSettings[K]>> } = {
  OwnershipControls: {
    put: (Bucket, OwnershipControls = OWNER_ENFORCED) =>
      new PutBucketOwnershipControlsCommand({ Bucket, OwnershipControls }),
    async get(caller, Bucket, declared) {
      const live = (await s3.find(caller, new GetBucketOwnershipControlsCommand({ Bucket })))?.OwnershipControls
      return unlessFresh(live, declared, meansTheSame(live, OWNER_ENFORCED))
    },
  },
  PublicAccessBlockConfiguration: {
    put: (Bucket, block = ALL_BLOCKED) =>
      new PutPublicAccessBlockCommand({ Bucket, PublicAccessBlockConfiguration: { ...NONE_BLOCKED, ...block } }),
    async get(caller, Bucket, declared) {
      const live = (await s3.find(caller, new GetPublicAccessBlockCommand({ Bucket })))?.PublicAccessBlockConfiguration
      return unlessFresh(live, declared, meansTheSame(live, ALL_BLOCKED))
    },
  },
  AccessControl: {
    put(Bucket, name = 'Private') {
      const ACL = grantsNothing(name) ? 'private' : name.replace(/\B[A-Z]/g, '-$&').toLowerCase()
      return new PutBucketAclCommand({ Bucket, ACL: ACL as BucketCannedACL })
    },
  },
  VersioningConfiguration: {
    put: (Bucket, VersioningConfiguration = { Status: 'Suspended' }) =>
      new PutBucketVersioningCommand({ Bucket, VersioningConfiguration }),
    get: async (caller, Bucket) => ({ Status: await versioningOf(caller, Bucket) }),
    wasSet: versioningOf,
  },
  BucketEncryption: {
    put(Bucket, encryption) {
      if (!encryption) return new DeleteBucketEncryptionCommand({ Bucket })
      const Rules = encryption.ServerSideEncryptionConfiguration.map(({ ServerSideEncryptionByDefault, ...rule }) => ({
        ...rule,
        ApplyServerSideEncryptionByDefault: ServerSideEncryptionByDefault,
      }))
      return new PutBucketEncryptionCommand({ Bucket, ServerSideEncryptionConfiguration: { Rules } })
    },
    async get(caller, Bucket, declared) {
      const found = await s3.find(caller, new GetBucketEncryptionCommand({ Bucket }))
      const rules = found?.ServerSideEncryptionConfiguration?.Rules?.map(
        ({ ApplyServerSideEncryptionByDefault, ...rule }) => ({
          ...rule,
          ServerSideEncryptionByDefault: ApplyServerSideEncryptionByDefault,
        }),
      )
      const isFresh = rules?.every((rule) => rule.ServerSideEncryptionByDefault?.SSEAlgorithm === 'AES256') ?? true
      return unlessFresh({ ServerSideEncryptionConfiguration: rules }, declared, isFresh)
    },
  },
  AccelerateConfiguration: {
    put: (Bucket, { AccelerationStatus: Status } = { AccelerationStatus: 'Suspended' }) =>
      new PutBucketAccelerateConfigurationCommand({ Bucket, AccelerateConfiguration: { Status } }),
    get: async (caller, Bucket, declared) => declared && { AccelerationStatus: await accelerationOf(caller, Bucket) },
    wasSet: accelerationOf,
  },
  CorsConfiguration: {
    put(Bucket, cors) {
      if (!cors) return new DeleteBucketCorsCommand({ Bucket })
      const CORSRules = cors.CorsRules.map(({ Id, ExposedHeaders, MaxAge, ...rule }) => ({
        ...rule,
        ID: Id,
        ExposeHeaders: ExposedHeaders,
        MaxAgeSeconds: MaxAge,
      }))
      return new PutBucketCorsCommand({ Bucket, CORSConfiguration: { CORSRules } })
    },
    get: async (caller, Bucket) => ({
      CorsRules: (await s3.find(caller, new GetBucketCorsCommand({ Bucket })))?.CORSRules?.map(
        ({ ID, ExposeHeaders, MaxAgeSeconds, ...rule }) => ({
          ...rule,
          Id: ID,
          ExposedHeaders: ExposeHeaders,
          MaxAge: MaxAgeSeconds,
        }),
      ),
    }),
  },
  LifecycleConfiguration: {
    put(Bucket, { Rules, ...options } = { Rules: [] }) {
      if (Rules.length === 0) return new DeleteBucketLifecycleCommand({ Bucket })
      const LifecycleConfiguration = { Rules: Rules.map(toLifecycleRule) }
      return new PutBucketLifecycleConfigurationCommand({ Bucket, LifecycleConfiguration, ...options })
    },
    async get(caller, Bucket, declared) {
      const found = await s3.find(caller, new GetBucketLifecycleConfigurationCommand({ Bucket }))
      // A template has several ways to write one rule, and S3 names a rule that has no id.
      const asDeclared = (live: DeclaredRule) =>
        declared?.Rules.find((rule) => {
          const sent = JSON.parse(
            JSON.stringify({ ...fromLifecycleRule(toLifecycleRule(rule)), Id: rule.Id ?? live.Id }),
          ) as object
          return meansTheSame(live, sent)
        }) ?? live
      return {
        Rules: found?.Rules?.map(fromLifecycleRule).map(asDeclared),
        TransitionDefaultMinimumObjectSize: found?.TransitionDefaultMinimumObjectSize,
      }
    },
  },
  LoggingConfiguration: {
    put(Bucket, logging) {
      const LoggingEnabled = logging && {
        TargetBucket: logging.DestinationBucketName ?? Bucket,
        TargetPrefix: logging.LogFilePrefix ?? '',
        TargetObjectKeyFormat: logging.TargetObjectKeyFormat,
      }
      return new PutBucketLoggingCommand({ Bucket, BucketLoggingStatus: { LoggingEnabled } })
    },
    async get(caller, Bucket, declared) {
      const live = (await s3.get(caller, new GetBucketLoggingCommand({ Bucket }))).LoggingEnabled
      const isImplied = declared && !declared.DestinationBucketName && live?.TargetBucket === Bucket
      return {
        DestinationBucketName: isImplied ? undefined : live?.TargetBucket,
        LogFilePrefix: live?.TargetPrefix,
        TargetObjectKeyFormat: live?.TargetObjectKeyFormat,
      }
    },
  },
  NotificationConfiguration: {
    put(Bucket, { EventBridgeConfiguration: bridge, ...lists } = {}) {
      const NotificationConfiguration = {
        EventBridgeConfiguration: bridge && bridge.EventBridgeEnabled !== false ? {} : undefined,
        LambdaFunctionConfigurations: lists.LambdaConfigurations?.map((one) => ({
          ...toNotification(one),
          LambdaFunctionArn: one.Function,
        })),
        QueueConfigurations: lists.QueueConfigurations?.map((one) => ({ ...toNotification(one), QueueArn: one.Queue })),
        TopicConfigurations: lists.TopicConfigurations?.map((one) => ({ ...toNotification(one), TopicArn: one.Topic })),
      }
      return new PutBucketNotificationConfigurationCommand({ Bucket, NotificationConfiguration })
    },
    // Where the template is silent, a custom resource often sets notifications, as the CDK's does.
    async get(caller, Bucket, declared) {
      if (!declared) return undefined
      const live = await s3.get(caller, new GetBucketNotificationConfigurationCommand({ Bucket }))
      return {
        EventBridgeConfiguration: { EventBridgeEnabled: live.EventBridgeConfiguration !== undefined },
        LambdaConfigurations: live.LambdaFunctionConfigurations?.flatMap((one) =>
          fromNotification(one, { Function: one.LambdaFunctionArn }),
        ),
        QueueConfigurations: live.QueueConfigurations?.flatMap((one) => fromNotification(one, { Queue: one.QueueArn })),
        TopicConfigurations: live.TopicConfigurations?.flatMap((one) => fromNotification(one, { Topic: one.TopicArn })),
      }
    },
  },
  WebsiteConfiguration: {
    put(Bucket, site) {
      if (!site) return new DeleteBucketWebsiteCommand({ Bucket })
      const WebsiteConfiguration = {
        IndexDocument: site.IndexDocument ? { Suffix: site.IndexDocument } : undefined,
        ErrorDocument: site.ErrorDocument ? { Key: site.ErrorDocument } : undefined,
        RedirectAllRequestsTo: site.RedirectAllRequestsTo,
        RoutingRules: site.RoutingRules?.map((rule) => ({
          Redirect: rule.RedirectRule,
          Condition: rule.RoutingRuleCondition,
        })),
      }
      return new PutBucketWebsiteCommand({ Bucket, WebsiteConfiguration })
    },
    async get(caller, Bucket) {
      const live = await s3.find(caller, new GetBucketWebsiteCommand({ Bucket }))
      return {
        IndexDocument: live?.IndexDocument?.Suffix,
        ErrorDocument: live?.ErrorDocument?.Key,
        RedirectAllRequestsTo: live?.RedirectAllRequestsTo,
        RoutingRules: live?.RoutingRules?.map((rule) => ({
          RedirectRule: rule.Redirect,
          RoutingRuleCondition: rule.Condition,
        })),
      }
    },
  },
}
