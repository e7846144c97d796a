import { randomUUID } from 'node:crypto'

export const ACCOUNT = '123456789012'
export const REGION = 'us-east-1'

/** Points every AWS client of this process, and of its children, at one address on loopback. */
export function pointAt(endpoint) {
  for (const name of Object.keys(process.env)) if (name.startsWith('AWS_')) delete process.env[name]
  Object.assign(process.env, {
    AWS_ENDPOINT_URL: endpoint,
    AWS_REGION: REGION,
    AWS_ACCESS_KEY_ID: 'testing',
    AWS_SECRET_ACCESS_KEY: 'testing',
    AWS_CONFIG_FILE: '/dev/null',
    AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
  })
}

export function stackAt(endpoint, access = {}) {
  return {
    id: `arn:aws:cloudformation:${REGION}:${ACCOUNT}:stack/test/${randomUUID()}`,
    name: 'test',
    binding: { target: 'aws', account: ACCOUNT, region: REGION, partition: 'aws', endpoint },
    directory: '.',
    notificationTopics: [],
    access,
  }
}

export const unique = (prefix = 'n') => `${prefix}${randomUUID().slice(0, 8)}`

/** The type, with every step run twice, as if the process died each time before the first answer was stored. */
export function stuttering(type) {
  const twice = (handler) => async (call) => {
    await handler(call)
    return handler({ ...call, repeated: true })
  }
  return { ...type, create: twice(type.create), update: twice(type.update), delete: twice(type.delete) }
}

/** The type, with its pauses skipped. Each is added to `pauses`. */
export function hurrying(type, pauses = []) {
  const hurry = (handler) => async (call) => {
    const progress = await handler(call)
    if (progress.kind !== 'wait') return progress
    pauses.push(progress.ms)
    return { ...progress, ms: 0 }
  }
  return { ...type, create: hurry(type.create), update: hurry(type.update), delete: hurry(type.delete) }
}
