import { InvokeCommand } from '@aws-sdk/client-lambda'
import { DeleteObjectCommand, PutObjectCommand } from '@aws-sdk/client-s3'
import { getSignedUrl } from '@aws-sdk/s3-request-presigner'
import { type Call, done, type Handlers, type Progress, ResourceError, wait } from '../../../resource/handlers.ts'
import { lambda } from '../lambda/service.ts'
import { readObject } from '../s3/objects.ts'
import { s3 } from '../s3/service.ts'
import { ensureStagingBucket, RESPONSES, stagingBucket } from '../s3/staging.ts'
import { recall } from '../shared/memory.ts'
import { parseArn } from '../shared/naming.ts'
import { poll } from '../shared/waiting.ts'
import { publish } from '../sns/publish.ts'
import { LONGEST_TIMEOUT_SECONDS, TOKEN_IS_FIXED } from './facts.ts'
import { LARGEST_RESPONSE, type Outcome, outcomeOf, type Request, requestText } from './protocol.ts'

/** How long a request that may have been delivered is given before it is sent again. */
const RESEND_AFTER_MS = 60_000
const TIMED_OUT = 'The custom resource provider did not respond within its ServiceTimeout.'

/** When the request went out, whether it surely did, and at last the response. */
type Exchange = { readonly since: number; readonly unsure?: boolean; readonly outcome?: Outcome }

const timeoutMs = (call: Call) => Number(call.props.ServiceTimeout ?? LONGEST_TIMEOUT_SECONDS) * 1000
const responseObject = (call: Call) => ({ ...stagingBucket(call), Key: `${RESPONSES}${call.token}` })

function providerOf(call: Call): { arn: string; service: string } {
  const { ServiceToken } = call.props
  const arn = typeof ServiceToken === 'string' ? ServiceToken : ''
  const { service = '', region } = parseArn(arn) ?? {}
  if (!['lambda', 'sns'].includes(service) || region !== call.stack.binding.region) {
    throw new ResourceError("ServiceToken must be the ARN of a Lambda function or an SNS topic in the stack's region.")
  }
  return { arn, service }
}

async function send(call: Call, request: Request): Promise<Progress> {
  const { arn, service } = providerOf(call)
  await ensureStagingBucket({ stack: call.stack, signal: call.signal })
  const expiresIn = 2 * LONGEST_TIMEOUT_SECONDS
  const url = await getSignedUrl(s3.client(call), new PutObjectCommand(responseObject(call)), { expiresIn })
  const text = requestText(call, request, url)
  if (service === 'sns') await publish(call, arn, 'AWS CloudFormation custom resource request', text)
  else await lambda.send(call, new InvokeCommand({ FunctionName: arn, InvocationType: 'Event', Payload: text }))
  return poll(call, { resume: { since: Date.now() }, memory: { asked: true } })
}

async function exchange(call: Call, request: Request): Promise<Progress> {
  const state = call.resume as Exchange | undefined
  if (!state) {
    if (!call.repeated) return send(call, request)
    providerOf(call)
    return wait(0, { resume: { since: Date.now(), unsure: true }, memory: { asked: true } })
  }
  if (state.outcome) {
    // The response is on record by now, so its copy in the bucket can go.
    await s3.remove(call, new DeleteObjectCommand(responseObject(call)))
    const { failure, physicalId, attributes, secret } = state.outcome
    if (failure) throw new ResourceError(failure)
    // By default, cfn-response gives the name of its log stream as the id, so a Delete is often answered with another.
    return request.RequestType === 'Delete' ? done() : done({ physicalId, attributes, secretAttributes: secret })
  }
  const text = await readObject(call, responseObject(call), LARGEST_RESPONSE)
  if (text !== undefined) {
    const outcome = outcomeOf(call, text)
    // A failed Create is followed by a Delete of the id that it reported.
    const physicalId = request.RequestType === 'Create' ? outcome.physicalId : undefined
    return wait(0, { physicalId, resume: { ...state, outcome } })
  }
  const waited = Date.now() - state.since
  if (state.unsure && waited > Math.min(RESEND_AFTER_MS, timeoutMs(call) / 2)) return send(call, request)
  if (waited > timeoutMs(call)) throw new ResourceError(TIMED_OUT)
  return poll(call)
}

export const customHandlers: Handlers = {
  create: (call) => exchange(call, { RequestType: 'Create' }),

  // As CloudFormation does after a Create that got no usable answer, the provider is sent a Delete with a made-up id.
  find: (call) => (recall(call, 'asked') ? call.generateName({ maxLength: 128 }) : undefined),

  read: () => ({ props: {} }),

  update(call) {
    if (call.earlier.every(({ props }) => props.ServiceToken !== call.props.ServiceToken))
      throw new ResourceError(TOKEN_IS_FIXED)
    if (call.changed.size === 0) return done()
    return exchange(call, {
      RequestType: 'Update',
      PhysicalResourceId: call.physicalId,
      OldResourceProperties: call.previous,
    })
  },

  delete: (call) => exchange(call, { RequestType: 'Delete', PhysicalResourceId: call.physicalId }),
}
