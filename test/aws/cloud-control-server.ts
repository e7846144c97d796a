import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { isDeepStrictEqual } from 'node:util'
import { applyPatch } from 'rfc6902'

class Fault extends Error {
  constructor(type, message) {
    super(message)
    this.type = type
  }
}

const INPUTS = {
  CreateResource: { required: ['TypeName', 'DesiredState'], optional: ['ClientToken'] },
  UpdateResource: { required: ['TypeName', 'Identifier', 'PatchDocument'], optional: ['ClientToken'] },
  DeleteResource: { required: ['TypeName', 'Identifier'], optional: ['ClientToken'] },
  GetResource: { required: ['TypeName', 'Identifier'], optional: [] },
  GetResourceRequestStatus: { required: ['RequestToken'], optional: [] },
}

const at = (model, path) => path.split('.').reduce((value, key) => value?.[key], model)

function omitting(model, paths) {
  const copy = structuredClone(model)
  for (const path of paths) {
    const keys = path.split('.')
    const last = keys.pop()
    delete keys.reduce((value, key) => value?.[key], copy)?.[last]
  }
  return copy
}

/**
 * The Cloud Control API as its reference describes it: asynchronous requests, client tokens, one operation at a time
 * on a resource, and patches applied to the model as read. Each of `types` has `identifier`, and may have `createOnly`,
 * `readOnly`, `writeOnly` and `complete(model)`, which gives what the service fills in.
 */
export async function cloudControlServer(types) {
  const resources = new Map()
  const requests = new Map()
  const tokens = new Map()
  const service = { resources, calls: [], failures: [], dropReplyTo: undefined, refuseOnce: undefined }

  const keyOf = ({ TypeName, Identifier }) => `${TypeName} ${Identifier}`
  const asRead = (input) => omitting(resources.get(keyOf(input)), types[input.TypeName].writeOnly ?? [])

  function mustExist(input) {
    if (!resources.has(keyOf(input))) throw new Fault('ResourceNotFoundException', `${keyOf(input)} was not found`)
  }

  /** A request takes two polls to end, and has its effect only then. */
  function begin(Operation, input, finish) {
    const busy = [...requests.values()].some(({ event, polls }) => polls > 0 && keyOf(event) === keyOf(input))
    if (busy && Operation !== 'CREATE')
      throw new Fault('ConcurrentOperationException', 'Another operation is under way')
    const { TypeName, Identifier } = input
    const event = { TypeName, Identifier, Operation, RequestToken: randomUUID(), OperationStatus: 'IN_PROGRESS' }
    requests.set(event.RequestToken, { event, finish, polls: 2 })
    return { ProgressEvent: event }
  }

  const actions = {
    CreateResource(input) {
      const type = types[input.TypeName]
      const desired = JSON.parse(input.DesiredState)
      const model = { ...type.complete?.(desired), ...desired }
      const named = { ...input, Identifier: type.identifier.map((path) => at(model, path)).join('|') }
      return begin('CREATE', named, () => {
        if (resources.has(keyOf(named))) return 'AlreadyExists'
        resources.set(keyOf(named), model)
      })
    },
    UpdateResource(input) {
      mustExist(input)
      const { createOnly = [], readOnly = [] } = types[input.TypeName]
      const [before, after] = [asRead(input), asRead(input)]
      const patch = JSON.parse(input.PatchDocument)
      if (patch.length === 0 || applyPatch(after, patch).some(Boolean))
        throw new Fault('ValidationException', 'Invalid patch')
      const moved = (path) => !isDeepStrictEqual(at(before, path), at(after, path))
      if (readOnly.some(moved)) throw new Fault('ValidationException', 'readOnlyProperties cannot be updated')
      if (createOnly.some(moved)) throw new Fault('NotUpdatableException', 'createOnlyProperties cannot be updated')
      return begin('UPDATE', input, () => void resources.set(keyOf(input), after))
    },
    DeleteResource: (input) => begin('DELETE', input, () => (resources.delete(keyOf(input)) ? undefined : 'NotFound')),
    GetResource(input) {
      mustExist(input)
      const ResourceDescription = { Identifier: input.Identifier, Properties: JSON.stringify(asRead(input)) }
      return { TypeName: input.TypeName, ResourceDescription }
    },
    GetResourceRequestStatus({ RequestToken }) {
      const request = requests.get(RequestToken)
      if (!request) throw new Fault('RequestTokenNotFoundException', 'No such request')
      if (--request.polls === 0) {
        const { code, afterActing, message = 'The handler failed' } = service.failures.shift() ?? {}
        const ErrorCode = (code && !afterActing ? undefined : request.finish()) ?? code
        const failed = ErrorCode && { OperationStatus: 'FAILED', ErrorCode, StatusMessage: message }
        Object.assign(request.event, failed ?? { OperationStatus: 'SUCCESS' })
      }
      return { ProgressEvent: request.event }
    },
  }

  function handle(action, input) {
    if (service.refuseOnce?.action === action) {
      const { type } = service.refuseOnce
      service.refuseOnce = undefined
      throw new Fault(type, 'Try again')
    }
    const { required, optional } = INPUTS[action]
    const stray = Object.keys(input).find((key) => ![...required, ...optional].includes(key))
    if (stray || required.some((key) => typeof input[key] !== 'string'))
      throw new Fault('ValidationException', 'Bad input')
    if (input.TypeName && !types[input.TypeName]) throw new Fault('TypeNotFoundException', input.TypeName)
    const { ClientToken } = input
    if (ClientToken === undefined) return actions[action](input)
    if (!/^[-A-Za-z0-9+/=]{1,128}$/.test(ClientToken)) throw new Fault('ValidationException', 'Bad client token')
    if (!tokens.has(ClientToken)) tokens.set(ClientToken, { input, reply: actions[action](input) })
    const first = tokens.get(ClientToken)
    if (!isDeepStrictEqual(first.input, input)) throw new Fault('ClientTokenConflictException', 'The token was used')
    return first.reply
  }

  async function serve(request, response) {
    const action = request.headers['x-amz-target'].replace('CloudApiService.', '')
    const input = await json(request)
    service.calls.push({ action, ...input })
    const send = (status, body) =>
      response.writeHead(status, { 'content-type': 'application/x-amz-json-1.0' }).end(JSON.stringify(body))
    try {
      const reply = handle(action, input)
      if (service.dropReplyTo !== action) return send(200, reply)
      service.dropReplyTo = undefined
      response.destroy()
    } catch (error) {
      send(400, { __type: error.type, Message: error.message })
    }
  }

  const server = createServer((request, response) => void serve(request, response)).listen(0, '127.0.0.1')
  await once(server, 'listening')
  return Object.assign(service, {
    endpoint: `http://127.0.0.1:${server.address().port}`,
    close: () => server.close().closeAllConnections(),
  })
}
