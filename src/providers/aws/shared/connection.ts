import { Agent as HttpAgent } from 'node:http'
import { Agent as HttpsAgent } from 'node:https'
import { AssumeRoleCommand, STSClient } from '@aws-sdk/client-sts'
import { defaultProvider } from '@aws-sdk/credential-provider-node'
import { present } from './errors.ts'

// The SDK's notice about the Node versions of its future releases means nothing for a pinned, bundled copy.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true'

/** A presigned URL dies with the session that signed it, so a session is used only while most of its hour is left. */
const RENEW_BEFORE_MS = 50 * 60_000

interface Credentials {
  readonly accessKeyId: string
  readonly secretAccessKey: string
  readonly sessionToken?: string
  readonly expiration?: Date
}

/** Where calls go, and as whom. Without a region, the SDK finds it in its usual places. */
export interface Route {
  readonly region?: string
  readonly endpoint?: string
  readonly roleArn?: string
}

export interface ClientConfig {
  readonly region: string | undefined
  readonly endpoint: string | undefined
  readonly credentials: () => Promise<Credentials>
  readonly maxAttempts: number
  readonly requestHandler: typeof requestHandler
}

// Behind one endpoint, every service shares a pool, and Node keeps only 256 idle sockets by default.
const KEEP_ALIVE = { keepAlive: true, maxFreeSockets: 1024 }

const requestHandler = {
  httpAgent: new HttpAgent(KEEP_ALIVE),
  httpsAgent: new HttpsAgent(KEEP_ALIVE),
  connectionTimeout: 10_000,
  socketTimeout: 60_000,
}

const ambient = defaultProvider()
const roles = new Map<string, () => Promise<Credentials>>()

/** Assumes the role once for all the calls that want it, and again as the session ages. */
function assuming(route: Route): () => Promise<Credentials> {
  const sts = new STSClient({ ...clientConfig('STS', { ...route, roleArn: undefined }), maxAttempts: 4 })
  let session: Promise<Credentials> | undefined
  let renewAt = 0
  async function assume(): Promise<Credentials> {
    renewAt = Number.POSITIVE_INFINITY
    try {
      const reply = await sts.send(new AssumeRoleCommand({ RoleArn: route.roleArn, RoleSessionName: 'anneal' }))
      const granted = present(reply.Credentials, 'credentials')
      renewAt = (granted.Expiration?.getTime() ?? 0) - RENEW_BEFORE_MS
      return {
        accessKeyId: present(granted.AccessKeyId, 'an access key'),
        secretAccessKey: present(granted.SecretAccessKey, 'a secret key'),
        sessionToken: granted.SessionToken,
        expiration: granted.Expiration,
      }
    } catch (error) {
      renewAt = 0
      throw error
    }
  }
  return () => {
    if (!session || Date.now() >= renewAt) session = assume()
    return session
  }
}

function credentialsFor(route: Route): () => Promise<Credentials> {
  if (route.roleArn === undefined) return ambient
  const key = `${route.roleArn} ${route.region} ${route.endpoint}`
  const provider = roles.get(key) ?? assuming(route)
  roles.set(key, provider)
  return provider
}

/** `id` is the service's name in `AWS_ENDPOINT_URL_<id>`. */
export function endpointFor(id: string, route: Route): string | undefined {
  return process.env[`AWS_ENDPOINT_URL_${id}`] || route.endpoint
}

export function clientConfig(id: string, route: Route): ClientConfig {
  return {
    region: route.region,
    endpoint: endpointFor(id, route),
    credentials: credentialsFor(route),
    // A create that the SDK repeated unseen would look like somebody else's resource.
    maxAttempts: 1,
    requestHandler,
  }
}
