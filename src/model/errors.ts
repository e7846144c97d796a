/** A place in a file. Lines and columns count from 1. */
export interface Position {
  readonly file: string
  readonly line: number
  readonly column: number
}

/** A fault that is the user's to mend, and is shown without a stack trace. */
export class AnnealError extends Error {
  override name = 'AnnealError'
}

/** Bad input: a template, a parameter or an option. Nothing was changed. */
export class InputError extends AnnealError {
  override name = 'InputError'
  readonly at: Position | undefined
  readonly reason: string
  /** How CloudFormation or Heat words the same fault, where programs rely on that. */
  readonly official: string | undefined

  constructor(reason: string, at?: Position, official?: string) {
    super(at ? `${at.file}:${at.line}:${at.column}: ${reason}` : reason)
    this.at = at
    this.reason = reason
    this.official = official
  }
}

/** Input that is too large whatever is still to be learnt of it. */
export class PastLimit extends InputError {}

export type RefusalCode =
  | 'not-found'
  | 'already-exists'
  | 'busy'
  | 'wrong-status'
  | 'wrong-target'
  | 'stale-plan'
  | 'blocked'
  | 'data-loss'
  | 'protected'
  | 'token-reused'
  | 'state'

/** A valid request that cannot be carried out as things stand. Nothing was changed. */
export class Refusal extends AnnealError {
  override name = 'Refusal'
  readonly code: RefusalCode

  constructor(code: RefusalCode, message: string) {
    super(message)
    this.code = code
  }
}

/** An operation that stopped half-way, and is not over. */
export class Suspended extends Refusal {
  constructor(cause?: string) {
    super(
      'busy',
      cause === undefined
        ? 'The operation was suspended. It goes on when it is resumed.'
        : `The operation was suspended (${cause}). Nothing is lost: mend that, then run the same command or \`anneal resume\`.`,
    )
  }
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && error.message === '') return messageOf(error.errors[0])
  return error instanceof Error ? error.message : String(error)
}

/** The `code` of a system error, such as ENOENT. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined
}
