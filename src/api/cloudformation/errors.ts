import { AnnealError, InputError, Refusal } from '../../model/errors.ts'
import { isResourceError } from '../../resource/handlers.ts'

export class ApiError extends Error {
  readonly code: string
  readonly status: 400 | 403 | 404 | 413 | 500

  constructor(code: string, message: string, status: ApiError['status'] = 400) {
    super(message)
    this.code = code
    this.status = status
  }
}

export function invalid(message: string): ApiError {
  return new ApiError('ValidationError', message)
}

export function breaksConstraint(field: string, value: string | undefined, constraint: string): ApiError {
  const name = field.charAt(0).toLowerCase() + field.slice(1)
  return invalid(
    `1 validation error detected: Value ${value === undefined ? 'null' : `'${value}'`} at '${name}' failed to satisfy constraint: Member must ${constraint}`,
  )
}

/** `undefined` for a fault of the server's own. */
export function toApiError(error: unknown): ApiError | undefined {
  if (error instanceof ApiError) return error
  if (error instanceof InputError)
    return invalid(
      error.official ?? (error.at ? `Template format error: ${error.reason} (line ${error.at.line})` : error.reason),
    )
  if (error instanceof Refusal && error.code === 'state') return undefined
  return error instanceof AnnealError || isResourceError(error) ? invalid(error.message) : undefined
}
