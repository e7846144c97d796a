import { codeOf, messageOf } from '../../../model/errors.ts'
import { ResourceError } from '../../../resource/handlers.ts'

const THROTTLED =
  /^(Throttl\w*|\w*Throttled(Exception)?|TooManyRequestsException|RequestLimitExceeded|SlowDown|PriorRequestNotComplete):/
const LOCKED_OUT = /^(ExpiredToken(Exception)?|RequestExpired|TokenRefreshRequired|CredentialsProviderError):/
const NEVER_SENT = new Set(['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'ENETUNREACH', 'EHOSTUNREACH'])
const CUT_OFF = new Set(['ECONNRESET', 'EPIPE', 'ETIMEDOUT'])

interface SdkError extends Error {
  readonly $metadata?: { readonly httpStatusCode?: number; readonly clockSkewCorrected?: boolean }
}

/** How one service words its faults. Each pattern is tried on `Code: message`. */
export interface FaultWords {
  /** There is no such resource. */
  readonly missing: RegExp
  /** Refused for now: another change is under way, or something new has not spread yet. */
  readonly passing?: RegExp
  /** Too many calls, where the service has words of its own for that. */
  readonly throttled?: RegExp
}

/** A call that AWS refused, or that got no answer. Its message starts with AWS's error code. */
export class AwsError extends Error {
  override name = 'AwsError'
  readonly status: number | undefined
  readonly throttled: boolean
  readonly passing: boolean
  /** The request surely had no effect. */
  readonly refused: boolean
  /** The credentials have run out, so a rollback would fail as well. */
  readonly lockedOut: boolean

  constructor(cause: unknown, words: FaultWords) {
    const { name, $metadata } = cause as SdkError
    super(name === 'Error' ? messageOf(cause) : `${name}: ${messageOf(cause)}`, { cause })
    const status = $metadata?.httpStatusCode
    const neverSent = NEVER_SENT.has(codeOf(cause) ?? '')
    const unanswered = CUT_OFF.has(codeOf(cause) ?? '') || /^(TimeoutError|RequestTimeout\w*)$/.test(name)
    const says = (pattern: RegExp | undefined) => pattern?.test(this.message) ?? false
    this.status = status
    this.lockedOut = says(LOCKED_OUT) && $metadata?.clockSkewCorrected !== true
    this.throttled = status === 429 || says(THROTTLED) || says(words.throttled)
    this.passing =
      this.throttled ||
      neverSent ||
      unanswered ||
      (status !== undefined && status >= 500 && status !== 501) ||
      $metadata?.clockSkewCorrected === true ||
      says(words.passing)
    this.refused =
      this.throttled ||
      neverSent ||
      name === 'CredentialsProviderError' ||
      (status !== undefined && status >= 300 && status < 500)
  }
}

/** One pattern for several. */
export function anyOf(patterns: readonly RegExp[], flags?: string): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join('|'), flags)
}

export function isFault(error: unknown, pattern: RegExp): error is AwsError {
  return error instanceof AwsError && pattern.test(error.message)
}

/** For `catch`: turns the faults that match into `undefined`. */
export function ignoring(pattern: RegExp): (error: unknown) => undefined {
  return (error) => {
    if (!isFault(error, pattern)) throw error
    return undefined
  }
}

/** For `catch`: has the step tried again after the faults that match. */
export function retrying(pattern: RegExp): (error: unknown) => never {
  return (error) => {
    throw isFault(error, pattern) ? new ResourceError(error.message, { retry: true, cause: error }) : error
  }
}

export function alreadyExists(what: string): ResourceError {
  return new ResourceError(`${what} already exists, and this resource did not create it.`)
}

export function vanished(what: string): ResourceError {
  return new ResourceError(`${what} no longer exists.`)
}

/** A field that the SDK's types call optional and the API always sends. */
export function present<T>(value: T | undefined, field: string): T {
  if (value === undefined) throw new ResourceError(`AWS answered without ${field}.`)
  return value
}

/** What was just made, or is about to be changed. Reads lag behind writes, so its absence is tried again. */
export function visible<T>(live: T | undefined, what: string): T {
  if (live === undefined) throw new ResourceError(`${what} cannot be found.`, { retry: true })
  return live
}
