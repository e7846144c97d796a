import {
  CloudControlClient,
  CreateResourceCommand,
  DeleteResourceCommand,
  GetResourceCommand,
  GetResourceRequestStatusCommand,
  type ProgressEvent,
  UpdateResourceCommand,
} from '@aws-sdk/client-cloudcontrol'
import { isMap, type JsonMap } from '../../../model/value.ts'
import { type Call, done, type Handlers, ResourceError, type Wait, wait } from '../../../resource/handlers.ts'
import { parseDocument } from '../shared/documents.ts'
import { ignoring, present, vanished } from '../shared/errors.ts'
import { recall, recallText, remember } from '../shared/memory.ts'
import { Service } from '../shared/service.ts'
import { OWNER_TAG } from '../shared/tags.ts'
import { poll } from '../shared/waiting.ts'
import { attributesOf, desiredState, identifierOf, type Kind, liveProps, physicalIdOf, tagsIn } from './model.ts'
import { mayPass } from './passing.ts'
import { patchFor } from './patch.ts'

const api = new Service('CLOUDCONTROL', (config) => new CloudControlClient(config), {
  missing: /^ResourceNotFoundException:/,
  passing:
    /^(ConcurrentOperation|ConcurrentModification|ResourceConflict|NetworkFailure|ServiceInternalError)Exception:/,
})

const UNDER_WAY = new Set(['PENDING', 'IN_PROGRESS', 'CANCEL_IN_PROGRESS'])
const RETRY_FOR_MS = 60_000

/** The request being followed. Each new try needs a new client token, or it would get the old failure again. */
type State = {
  readonly request?: string
  readonly tries?: number
  readonly firstFailedAt?: number
  readonly patch?: string
}

const stateOf = (call: Call) => (call.resume ?? {}) as State
const clientToken = (call: Call) => `${call.token}-${stateOf(call).tries ?? 0}`
const isUnderWay = (event: ProgressEvent) => UNDER_WAY.has(event.OperationStatus ?? '')

async function modelOf(call: Call, Identifier: string): Promise<JsonMap | undefined> {
  const found = await api.find(call, new GetResourceCommand({ TypeName: call.type, Identifier }))
  const model = parseDocument(found?.ResourceDescription?.Properties)
  return isMap(model) ? model : undefined
}

async function statusOf(call: Call, RequestToken: string): Promise<ProgressEvent> {
  return present((await api.get(call, new GetResourceRequestStatusCommand({ RequestToken }))).ProgressEvent, 'a status')
}

function requestCreate(kind: Kind, call: Call) {
  const DesiredState = JSON.stringify(desiredState(kind, call))
  return api.send(
    call,
    new CreateResourceCommand({ TypeName: call.type, DesiredState, ClientToken: clientToken(call) }),
  )
}

function keepFollowing(call: Call, event: ProgressEvent): Wait {
  const next = poll(call, { resume: { ...stateOf(call), patch: undefined, request: event.RequestToken } })
  return { ...next, ms: Math.max(next.ms, (event.RetryAfter?.getTime() ?? 0) - Date.now()) }
}

function failure({ ErrorCode, StatusMessage, OperationStatus }: ProgressEvent): ResourceError {
  return new ResourceError(`${ErrorCode ?? OperationStatus}: ${StatusMessage ?? 'Cloud Control gave no reason.'}`)
}

/** The state with which to make a failed request again. Throws the failure if it is there to stay. */
function nextTry(call: Call, event: ProgressEvent): State {
  const { tries = 0, firstFailedAt = Date.now() } = stateOf(call)
  if (!mayPass(event, call.props) || Date.now() - firstFailedAt > RETRY_FOR_MS) throw failure(event)
  return { tries: tries + 1, firstFailedAt }
}

/** For an update or a delete: `undefined` once it has succeeded. */
function follow(call: Call, event: ProgressEvent): Wait | undefined {
  if (isUnderWay(event)) return keepFollowing(call, event)
  return event.OperationStatus === 'SUCCESS' ? undefined : poll(call, { resume: nextTry(call, event) })
}

/** After a create that left nothing behind. The count is remembered, so that `find` can repeat the latest request. */
function createAgain(call: Call, event: ProgressEvent): Wait {
  const resume = nextTry(call, event)
  return poll(call, { resume, memory: { tries: resume.tries } })
}

function hasGeneratedName({ schema: { name } }: Kind, call: Call): boolean {
  return name !== undefined && call.props[name.property] === undefined
}

/** A failed create names the resource that it was after, which may be somebody else's. */
async function leftBehind(kind: Kind, call: Call, event: ProgressEvent): Promise<string | undefined> {
  if (!event.Identifier || event.ErrorCode === 'AlreadyExists') return undefined
  const model = await modelOf(call, event.Identifier)
  if (!model) return undefined
  const isOurs =
    event.OperationStatus === 'SUCCESS' ||
    event.ErrorCode === 'NotStabilized' ||
    hasGeneratedName(kind, call) ||
    tagsIn(kind, model)[OWNER_TAG] === call.instanceId
  return isOurs ? physicalIdOf(kind, event.Identifier, model) : undefined
}

/** Cloud Control knows nothing of `UpdatePolicy`. A replacing update needs nothing of it: the planner decides that. */
function refusePolicies({ type, updatePolicy }: Call): void {
  const policy = Object.keys(updatePolicy).find((name) => name !== 'AutoScalingReplacingUpdate')
  if (policy)
    throw new ResourceError(`${policy} needs a resource with only the properties that the handler of ${type} has.`)
}

export function cloudControl(kind: Kind): Handlers {
  return {
    async create(call) {
      refusePolicies(call)
      const { request } = stateOf(call)
      const event = request
        ? await statusOf(call, request)
        : present((await requestCreate(kind, call)).ProgressEvent, 'a status')
      if (!request) return { ...keepFollowing(call, event), memory: remember(call, { request: event.RequestToken }) }
      if (isUnderWay(event)) return keepFollowing(call, event)
      if (event.OperationStatus !== 'SUCCESS') {
        if (recallText(call, 'identifier')) throw failure(event)
        const physicalId = await leftBehind(kind, call, event)
        if (!physicalId) return createAgain(call, event)
        return wait(0, { physicalId, resume: call.resume, memory: remember(call, { identifier: event.Identifier }) })
      }
      const identifier = present(event.Identifier, 'an identifier')
      const model = await modelOf(call, identifier)
      if (!model) throw new ResourceError(`${identifier} was created and cannot be read yet.`, { retry: true })
      const physicalId = physicalIdOf(kind, identifier, model)
      return done({ physicalId, attributes: attributesOf(kind, model, call.props), memory: { identifier } })
    },

    // A request cannot be looked up by its client token. Sent again, it gives the first one's answer.
    async find(call) {
      const latest = { ...call, resume: { tries: recall(call, 'tries') } }
      const request =
        recallText(call, 'request') ??
        (await requestCreate(kind, latest).catch(ignoring(/^(?!Throttl)\w+Exception:/)))?.ProgressEvent?.RequestToken
      if (!request) return undefined
      const event = await statusOf(call, request)
      if (isUnderWay(event)) throw new ResourceError('Cloud Control is still creating the resource.', { retry: true })
      return leftBehind(kind, call, event)
    },

    async read(call) {
      const identifier = identifierOf(kind, call)
      const model = await modelOf(call, identifier)
      if (!model) return undefined
      const attributes = attributesOf(kind, model, call.props)
      return { props: liveProps(kind, call, model), attributes, memory: remember(call, { identifier }) }
    },

    async update(call) {
      refusePolicies(call)
      const Identifier = identifierOf(kind, call)
      const { request, patch } = stateOf(call)
      const current = async () => (await modelOf(call, Identifier)) ?? Promise.reject(vanished(call.physicalId))
      let event: ProgressEvent | undefined
      if (request) event = await statusOf(call, request)
      else if (patch) {
        const input = { TypeName: call.type, Identifier, PatchDocument: patch, ClientToken: clientToken(call) }
        event = (await api.send(call, new UpdateResourceCommand(input)).catch(ignoring(/^NotUpdatableException:/)))
          ?.ProgressEvent
      } else {
        const live = await current()
        const operations = patchFor(kind, call, live)
        if (operations.length === 0) return done({ attributes: attributesOf(kind, live, call.props) })
        // A client token stands for one patch, and one worked out again later might differ.
        return wait(0, { resume: { ...stateOf(call), patch: JSON.stringify(operations) } })
      }
      if (!event || event.ErrorCode === 'NotUpdatable') return { kind: 'needs-replacement' }
      return follow(call, event) ?? done({ attributes: attributesOf(kind, await current(), call.props) })
    },

    async delete(call) {
      const { request } = stateOf(call)
      const input = { TypeName: call.type, Identifier: identifierOf(kind, call), ClientToken: clientToken(call) }
      const event = request
        ? await statusOf(call, request)
        : (await api.remove(call, new DeleteResourceCommand(input)))?.ProgressEvent
      return !event || event.ErrorCode === 'NotFound' ? done() : (follow(call, event) ?? done())
    },
  }
}
