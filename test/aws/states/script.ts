import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import XmlBuilder from 'fast-xml-builder'
import { afterAll, afterEach, beforeEach, vi } from 'vitest'
import { awsTarget } from '../../../src/providers/aws/target.ts'
import { subject } from '../../support/handlers.ts'
import { pointAt, stackAt } from '../environment.ts'

const EC2_VERSION = '2016-11-15'
const MOST_WAITS = 400
const xml = new XmlBuilder({})

let replies
let requests

class Fault {
  constructor(Code, Message) {
    this.body = { Code, Message }
  }
}

/** A refusal, by the code that goes over the wire. */
export const fault = (code, message = 'no') => new Fault(code, message)
export const times = (count, reply) => Array(count).fill(reply)

/** Each action's replies, in order. The last is given for ever, and a write that has none succeeds. */
export function script(given) {
  for (const [action, list] of Object.entries(given)) replies[action] = [list].flat()
}

function replyTo({ Action, Version }) {
  const unscripted = Action.startsWith('Describe') ? fault('NotInTheScript', Action) : {}
  const list = replies[Action] ?? [unscripted]
  const reply = list.length > 1 ? list.shift() : list[0]
  const isEc2 = Version === EC2_VERSION
  if (!(reply instanceof Fault)) return [200, { [`${Action}Response`]: isEc2 ? reply : { [`${Action}Result`]: reply } }]
  return [400, isEc2 ? { Response: { Errors: { Error: reply.body } } } : { ErrorResponse: { Error: reply.body } }]
}

async function serve(request, response) {
  const sent = Object.fromEntries(new URLSearchParams(await text(request)))
  requests.push(sent)
  const [status, body] = replyTo(sent)
  response.sendDate = false
  response.writeHead(status).end(xml.build(body))
}

const server = createServer((request, response) => void serve(request, response)).listen(0, '127.0.0.1')
await once(server, 'listening')
const endpoint = `http://127.0.0.1:${server.address().port}`
pointAt(endpoint)
const target = awsTarget()

beforeEach(() => {
  ;[replies, requests] = [{}, []]
  vi.useFakeTimers({ toFake: ['Date'] })
})
afterEach(() => vi.useRealTimers())
afterAll(() => server.close().closeAllConnections())

export const sent = (action) => requests.filter(({ Action }) => Action === action)
export const actions = () => requests.map(({ Action }) => Action)
export const writes = () => actions().filter((action) => !action.startsWith('Describe'))

/** The type, with waits that move the clock and take no time. */
function hurried(type) {
  let waits = 0
  const hurry = (handler) => async (call) => {
    const progress = await handler(call)
    if (progress.kind !== 'wait') return progress
    if (++waits > MOST_WAITS) throw new Error('It would wait for ever.')
    vi.setSystemTime(Date.now() + Math.max(progress.ms, progress.ms && 20_000))
    return { ...progress, ms: 0 }
  }
  return { ...type, create: hurry(type.create), update: hurry(type.update), delete: hurry(type.delete) }
}

export const fresh = async (type) => subject(hurried(await target.type(`AWS::${type}`)), stackAt(endpoint))

export async function existing(type, physicalId, props) {
  const one = await fresh(type)
  Object.assign(one.state, { physicalId, props })
  return one
}
