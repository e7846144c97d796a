import type { LifecycleRule, Tag, TransitionStorageClass } from '@aws-sdk/client-s3'

interface Transition {
  readonly StorageClass?: TransitionStorageClass
  readonly TransitionInDays?: number
  readonly TransitionDate?: string
  readonly NewerNoncurrentVersions?: number
}

/** A lifecycle rule as a template writes it. */
export interface DeclaredRule extends Pick<LifecycleRule, 'Status' | 'AbortIncompleteMultipartUpload'> {
  readonly Id?: string
  readonly Prefix?: string
  readonly TagFilters?: Tag[]
  readonly ObjectSizeGreaterThan?: string | number
  readonly ObjectSizeLessThan?: string | number
  readonly ExpirationDate?: string
  readonly ExpirationInDays?: number
  readonly ExpiredObjectDeleteMarker?: boolean
  readonly NoncurrentVersionExpiration?: LifecycleRule['NoncurrentVersionExpiration']
  readonly NoncurrentVersionExpirationInDays?: number
  readonly NoncurrentVersionTransition?: Transition
  readonly NoncurrentVersionTransitions?: readonly Transition[]
  readonly Transition?: Transition
  readonly Transitions?: readonly Transition[]
}

const toNumber = (value: string | number | undefined) => (value === undefined ? undefined : Number(value))
/** A date with no zone is in UTC. */
const toDate = (text: string | undefined) => (text ? new Date(/T[\d:.]+$/.test(text) ? `${text}Z` : text) : undefined)
const unlessEmpty = <T extends object>(value: T) =>
  Object.values(value).some((part) => part !== undefined) ? value : undefined
const both = (one: Transition | undefined, many: readonly Transition[] = []) => (one ? [one, ...many] : many)

function filterOf({ Prefix, TagFilters = [], ...rule }: DeclaredRule): LifecycleRule['Filter'] {
  const tests = {
    Prefix: Prefix || undefined,
    ObjectSizeGreaterThan: toNumber(rule.ObjectSizeGreaterThan),
    ObjectSizeLessThan: toNumber(rule.ObjectSizeLessThan),
  }
  const count = Object.values(tests).filter((test) => test !== undefined).length + TagFilters.length
  if (count > 1) return { And: { ...tests, Tags: unlessEmpty(TagFilters) } }
  return count === 1 ? { ...tests, Tag: TagFilters[0] } : { Prefix: '' }
}

export function toLifecycleRule(rule: DeclaredRule): LifecycleRule {
  return {
    ID: rule.Id,
    Status: rule.Status,
    Filter: filterOf(rule),
    AbortIncompleteMultipartUpload: rule.AbortIncompleteMultipartUpload,
    Expiration: unlessEmpty({
      Date: toDate(rule.ExpirationDate),
      Days: rule.ExpirationInDays,
      ExpiredObjectDeleteMarker: rule.ExpiredObjectDeleteMarker || undefined,
    }),
    NoncurrentVersionExpiration:
      rule.NoncurrentVersionExpiration ?? unlessEmpty({ NoncurrentDays: rule.NoncurrentVersionExpirationInDays }),
    Transitions: both(rule.Transition, rule.Transitions).map((step) => ({
      StorageClass: step.StorageClass,
      Days: step.TransitionInDays,
      Date: toDate(step.TransitionDate),
    })),
    NoncurrentVersionTransitions: both(rule.NoncurrentVersionTransition, rule.NoncurrentVersionTransitions).map(
      (step) => ({
        StorageClass: step.StorageClass,
        NoncurrentDays: step.TransitionInDays,
        NewerNoncurrentVersions: step.NewerNoncurrentVersions,
      }),
    ),
  }
}

export function fromLifecycleRule(rule: LifecycleRule): DeclaredRule {
  const { And, Tag, ...single } = rule.Filter ?? {}
  const tests = And ?? single
  return {
    Id: rule.ID,
    Status: rule.Status,
    Prefix: tests.Prefix ?? rule.Prefix,
    TagFilters: Tag ? [Tag] : And?.Tags,
    ObjectSizeGreaterThan: tests.ObjectSizeGreaterThan,
    ObjectSizeLessThan: tests.ObjectSizeLessThan,
    AbortIncompleteMultipartUpload: rule.AbortIncompleteMultipartUpload,
    ExpirationDate: rule.Expiration?.Date?.toISOString(),
    ExpirationInDays: rule.Expiration?.Days,
    ExpiredObjectDeleteMarker: rule.Expiration?.ExpiredObjectDeleteMarker || undefined,
    NoncurrentVersionExpiration: rule.NoncurrentVersionExpiration,
    Transitions: rule.Transitions?.map((step) => ({
      StorageClass: step.StorageClass,
      TransitionInDays: step.Days,
      TransitionDate: step.Date?.toISOString(),
    })),
    NoncurrentVersionTransitions: rule.NoncurrentVersionTransitions?.map((step) => ({
      StorageClass: step.StorageClass,
      TransitionInDays: step.NoncurrentDays,
      NewerNoncurrentVersions: step.NewerNoncurrentVersions,
    })),
  }
}
