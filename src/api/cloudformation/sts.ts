import { ApiError } from './errors.ts'
import { type Authenticated, type Credentials, signerFor } from './signature.ts'

// The CDK assumes a role, and signs with credentials that only it and STS know. To check those signatures the server
// has to see them being issued, so it relays calls to STS. It signs as the caller, who thereby gains nothing.

const TIMEOUT_MS = 30_000

function endpointFor(region: string): URL {
  const { AWS_ENDPOINT_URL_STS, AWS_ENDPOINT_URL } = process.env
  return new URL(
    AWS_ENDPOINT_URL_STS ||
      AWS_ENDPOINT_URL ||
      `https://sts.${region}.amazonaws.com${region.startsWith('cn-') ? '.cn' : ''}`,
  )
}

function issuedIn(xml: string): (Credentials & { readonly expiresAt: number }) | undefined {
  const [accessKeyId, secretAccessKey, sessionToken, expiration] = [
    'AccessKeyId',
    'SecretAccessKey',
    'SessionToken',
    'Expiration',
  ].map((name) => new RegExp(`<${name}>\\s*([^<\\s]+)\\s*<`).exec(xml)?.[1])
  return accessKeyId && secretAccessKey && expiration
    ? { accessKeyId, secretAccessKey, sessionToken, expiresAt: Date.parse(expiration) }
    : undefined
}

/** Passes a request on to STS. `onIssued` is given the credentials in the answer, if there are any. */
export async function relayToSts(
  { credentials, region, body }: Authenticated,
  onIssued: (issued: NonNullable<ReturnType<typeof issuedIn>>) => void,
): Promise<Response> {
  if (!credentials.knownToAws)
    throw new ApiError('InvalidClientTokenId', 'This key was issued by anneal, and STS does not know it.', 403)
  const url = endpointFor(region)
  const unsigned = { host: url.host, 'content-type': 'application/x-www-form-urlencoded; charset=utf-8' }
  const { headers } = await signerFor(credentials, region, 'sts').sign({
    method: 'POST',
    protocol: url.protocol,
    hostname: url.hostname,
    path: url.pathname,
    headers: unsigned,
    body,
  })
  const answer = await fetch(url, {
    method: 'POST',
    headers,
    body,
    redirect: 'error',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  })
  const xml = await answer.text()
  const issued = answer.ok ? issuedIn(xml) : undefined
  if (issued) onIssued(issued)
  return new Response(xml, { status: answer.status, headers: { 'content-type': 'text/xml' } })
}
