import { STATUS_CODES } from 'node:http'
import { InputError, Refusal, type RefusalCode } from '../../model/errors.ts'
import type { JsonMap } from '../../model/value.ts'
import { isResourceError } from '../../resource/handlers.ts'
import { TooLarge } from '../host.ts'

export class HeatError extends Error {
  readonly status: number
  readonly type: string

  constructor(status: number, type: string, message: string) {
    super(message)
    this.status = status
    this.type = type
  }

  get body(): JsonMap {
    const { status: code, type, message } = this
    return { code, title: STATUS_CODES[code], explanation: message, error: { type, message, traceback: null } }
  }
}

export const badRequest = (message: string): HeatError => new HeatError(400, 'HTTPBadRequest', message)
export const notSupported = (what: string): HeatError => new HeatError(400, 'NotSupported', `${what} is not supported.`)
export const notFound = (what: string, name: string): HeatError =>
  new HeatError(404, 'EntityNotFound', `The ${what} (${name}) could not be found.`)

const REFUSALS: Partial<Record<RefusalCode, readonly [status: number, type: string]>> = {
  'not-found': [404, 'EntityNotFound'],
  'already-exists': [409, 'StackExists'],
  busy: [409, 'ActionInProgress'],
  'stale-plan': [409, 'ActionInProgress'],
  state: [503, 'HTTPServiceUnavailable'],
}

function ofInput({ official = '', message }: InputError): HeatError {
  const [, names, fault] = /^Parameters: \[(.*)\] (must have|do not exist)/.exec(official) ?? []
  if (fault === 'must have')
    return new HeatError(400, 'UserParameterMissing', `The Parameter (${names}) was not provided.`)
  if (fault) return new HeatError(400, 'UnknownUserParameter', `The Parameter (${names}) was not defined in template.`)
  return new HeatError(
    400,
    official.startsWith('Circular') ? 'CircularDependencyException' : 'StackValidationFailed',
    message,
  )
}

/** `undefined` for a fault that is the server's own. */
export function toHeatError(error: unknown): HeatError | undefined {
  if (error instanceof HeatError) return error
  if (error instanceof InputError) return ofInput(error)
  if (error instanceof Refusal) return new HeatError(...(REFUSALS[error.code] ?? [400, 'NotSupported']), error.message)
  if (error instanceof TooLarge) return new HeatError(413, 'RequestLimitExceeded', error.message)
  if (error instanceof URIError) return badRequest('The path is not valid.')
  return isResourceError(error) ? new HeatError(503, 'HTTPServiceUnavailable', error.message) : undefined
}
