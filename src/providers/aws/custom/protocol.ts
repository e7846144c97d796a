import { isMap, isScalar, type Json, type JsonMap, mapLeaves } from '../../../model/value.ts'
import type { Call } from '../../../resource/handlers.ts'
import { parseDocument } from '../shared/documents.ts'

export const LARGEST_RESPONSE = 4096
const LONGEST_ID = 1024

export interface Request {
  readonly RequestType: 'Create' | 'Update' | 'Delete'
  readonly PhysicalResourceId?: string
  readonly OldResourceProperties?: JsonMap
}

/** What a response comes to. It has a `failure` unless the provider reported success, by the rules. */
export type Outcome = {
  readonly failure?: string
  readonly physicalId?: string
  readonly attributes?: JsonMap
  readonly secret?: boolean
}

/** Providers get numbers and booleans as text. */
function asText(props: JsonMap): Json {
  return mapLeaves(props, (leaf) => (isScalar(leaf) ? String(leaf) : leaf)) as Json
}

export function requestText(call: Call, request: Request, ResponseURL: string): string {
  return JSON.stringify({
    ...request,
    ServiceToken: call.props.ServiceToken,
    ResponseURL,
    StackId: call.stack.id,
    RequestId: call.token,
    LogicalResourceId: call.logicalId,
    ResourceType: call.type,
    ResourceProperties: asText(call.props),
    OldResourceProperties: request.OldResourceProperties && asText(request.OldResourceProperties),
  })
}

export function outcomeOf(call: Call, text: string): Outcome {
  const response = parseDocument(text)
  if (!isMap(response)) return { failure: "The provider's response is not a JSON object." }
  const { Status, Reason, PhysicalResourceId: id, Data, NoEcho } = response
  const echoes = { RequestId: call.token, StackId: call.stack.id, LogicalResourceId: call.logicalId }
  const wrong = Object.entries(echoes).find(([field, value]) => response[field] !== value)
  if (wrong) return { failure: `The provider's response does not repeat the request's ${wrong[0]}.` }
  const physicalId = typeof id === 'string' && id !== '' && Buffer.byteLength(id) <= LONGEST_ID ? id : undefined
  if (Status === 'FAILED') {
    const reason = typeof Reason === 'string' ? Reason : 'none'
    return {
      physicalId,
      failure: `Received response status [FAILED] from custom resource. Message returned: ${reason}`,
    }
  }
  if (Status !== 'SUCCESS')
    return { physicalId, failure: "The Status of the provider's response is neither SUCCESS nor FAILED." }
  if (!physicalId) return { failure: 'Invalid PhysicalResourceId' }
  return { physicalId, attributes: isMap(Data) ? Data : {}, secret: NoEcho === true || NoEcho === 'true' }
}
