import { createHash, createHmac, type Hash, type Hmac, timingSafeEqual } from 'node:crypto'
import { SignatureV4 } from '@smithy/signature-v4'
import { ApiError } from './errors.ts'

const AUTHORIZATION =
  /^AWS4-HMAC-SHA256 +Credential=([^/\s]+)\/(\d{8})\/([a-z\d-]{1,40})\/([\w-]+)\/aws4_request, *SignedHeaders=([\w;-]+), *Signature=([\da-f]{64})$/
const LONGEST_SKEW_MS = 5 * 60_000

export interface Credentials {
  readonly accessKeyId: string
  readonly secretAccessKey: string
  readonly sessionToken?: string
  /** AWS issued them, and not this server. */
  readonly knownToAws?: boolean
}

export interface Authenticated {
  readonly credentials: Credentials
  readonly region: string
  readonly service: 'cloudformation' | 'sts'
  readonly body: Uint8Array
}

/** The keys that may sign a request. */
export interface AcceptedKeys {
  find(accessKeyId: string): Promise<Credentials | undefined>
  /** Accepts, until they expire, the credentials that a caller has had from STS. */
  add(credentials: Credentials & { readonly expiresAt: number }): void
}

class Sha256 {
  readonly #hash: Hash | Hmac

  constructor(secret?: unknown) {
    this.#hash = secret === undefined ? createHash('sha256') : createHmac('sha256', secret as string | Uint8Array)
  }

  update(data: unknown): void {
    this.#hash.update(data as string | Uint8Array)
  }

  async digest(): Promise<Uint8Array> {
    return this.#hash.digest()
  }
}

export function signerFor(credentials: Credentials, region: string, service: string): SignatureV4 {
  return new SignatureV4({ credentials, region, service, sha256: Sha256, applyChecksum: false })
}

const denied = (code: string, message: string) => new ApiError(code, message, 403)
const digestOf = (text: string | Uint8Array) => createHash('sha256').update(text).digest()
const isSame = (a: string, b: string) => timingSafeEqual(digestOf(a), digestOf(b))

/** Checks a request's Signature Version 4. The body is read only once the key is known to be one of ours. */
export async function authenticate(
  request: Request,
  readBody: () => Promise<Uint8Array>,
  keys: AcceptedKeys,
): Promise<Authenticated> {
  const { headers, method } = request
  const authorization = headers.get('authorization')
  if (!authorization) throw denied('MissingAuthenticationToken', 'Request is missing Authentication Token')
  const [, accessKeyId = '', day = '', region = '', service, names = '', signature] =
    AUTHORIZATION.exec(authorization) ?? []
  const signed = names.split(';')
  const stamp = headers.get('x-amz-date') ?? ''
  const time = new Date(stamp.replace(/^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z$/, '$1-$2-$3T$4:$5:$6Z'))
  if (
    !signature ||
    !signed.includes('host') ||
    !signed.includes('x-amz-date') ||
    Number.isNaN(time.getTime()) ||
    !stamp.startsWith(day)
  ) {
    throw new ApiError(
      'IncompleteSignature',
      'The Authorization header must hold a Signature Version 4 that covers Host and X-Amz-Date',
    )
  }
  const credentials = await keys.find(accessKeyId)
  if (!credentials || !isSame(credentials.sessionToken ?? '', headers.get('x-amz-security-token') ?? '')) {
    throw denied('InvalidClientTokenId', 'The security token included in the request is invalid.')
  }
  if (service !== 'cloudformation' && service !== 'sts')
    throw denied('SignatureDoesNotMatch', "Credential should be scoped to correct service: 'cloudformation'.")
  const age = Date.now() - time.getTime()
  if (Math.abs(age) > LONGEST_SKEW_MS)
    throw denied(
      'SignatureDoesNotMatch',
      `Signature ${age > 0 ? 'expired' : 'not yet current'}: ${stamp} is more than 5 minutes from the server's time`,
    )

  const body = await readBody()
  const { pathname: path, searchParams, hostname, protocol } = new URL(request.url)
  const query = Object.fromEntries(Array.from(searchParams.keys(), (key) => [key, searchParams.getAll(key)]))
  const again = await signerFor(credentials, region, service).sign(
    {
      method,
      protocol,
      hostname,
      path,
      query,
      body,
      headers: Object.fromEntries(signed.map((name) => [name, headers.get(name) ?? ''])),
    },
    { signingDate: time, signableHeaders: new Set(signed) },
  )
  // The signer takes a declared hash on trust, so that is checked against the body as well.
  const declared = headers.get('x-amz-content-sha256')
  if (
    (declared !== null && declared !== digestOf(body).toString('hex')) ||
    !isSame(again.headers.authorization?.slice(-64) ?? '', signature)
  ) {
    throw denied(
      'SignatureDoesNotMatch',
      'The request signature we calculated does not match the signature you provided. Check your AWS Secret Access Key and signing method.',
    )
  }
  return { credentials, region, service, body }
}
