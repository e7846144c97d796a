import type { StackContext } from '../../model/stack-context.ts'
import type { Signal } from '../../model/state.ts'
import { isMap, isScalar, type Json, type JsonMap } from '../../model/value.ts'
import { defineResource } from '../../resource/define.ts'
import { type Call, type Done, done, type ResourceType } from '../../resource/handlers.ts'
import type { Records } from '../../resource/target.ts'

// A handle is a URL of `anneal serve`. Whoever knows it may signal, as with the presigned URL that AWS gives.

export const DEFAULT_PORT = 8300
export const SIGNAL_PATH = '/signals/'
const MOST_SIGNALS = 1000

const handleKey = (id: string) => `wait-handle ${id}`
const signalKey = (id: string, uniqueId = '') => `wait-signal ${id} ${uniqueId}`

type StoredSignal = { readonly [K in keyof Signal]: Signal[K] }

function signalsOf(records: Records | undefined, id: string): Promise<readonly StoredSignal[]> {
  return (records?.list(signalKey(id)) ?? Promise.resolve([])) as Promise<StoredSignal[]>
}

export function signalsAt(records: Records | undefined, url: string): Promise<readonly Signal[]> {
  return signalsOf(records, url.slice(url.lastIndexOf('/') + 1))
}

/** Heat's signal, in which every field may be left out, in CloudFormation's form. */
function fromHeat(body: Json, count: number): JsonMap {
  const { status = 'SUCCESS', id = count + 1, data = null, ...rest } = isMap(body) ? body : {}
  return { Status: status, UniqueId: isScalar(id) ? String(id) : id, Data: data, ...rest }
}

/** Takes the JSON document that is sent to a handle. Gives the HTTP status of the answer. */
export async function receiveSignal(records: Records, id: string, sent: Json): Promise<200 | 400 | 404 | 429> {
  const kind = await records.get(handleKey(id))
  if (kind === undefined) return 404
  const { length } = await signalsOf(records, id)
  if (length >= MOST_SIGNALS) return 429
  const isNumbered = kind === 'heat' && !(isMap(sent) && (sent.id ?? sent.UniqueId) !== undefined)
  // Two senders without an id may come at once, and each must count.
  for (let count = length; ; count++) {
    const body = kind === 'heat' ? fromHeat(sent, count) : sent
    if (!isMap(body) || (body.Status !== 'SUCCESS' && body.Status !== 'FAILURE') || typeof body.UniqueId !== 'string')
      return 400
    const key = signalKey(id, body.UniqueId)
    const signal = {
      uniqueId: body.UniqueId,
      success: body.Status === 'SUCCESS',
      data: body.Data ?? '',
      nonce: crypto.randomUUID(),
    }
    const held = isNumbered ? await records.claim(key, signal) : await records.put(key, signal).then(() => signal)
    if (isMap(held) && held.nonce === signal.nonce) return 200
  }
}

export function serverUrlOf({ access: { serverUrl } }: StackContext): string {
  const base =
    process.env.ANNEAL_URL || (typeof serverUrl === 'string' ? serverUrl : `http://127.0.0.1:${DEFAULT_PORT}`)
  return base.replace(/\/$/, '')
}

/** Gives the handle's URL. */
export async function openHandle(
  records: Records | undefined,
  { instanceId, stack }: Call<unknown>,
  kind: 'aws' | 'heat',
): Promise<string> {
  await records?.put(handleKey(instanceId), kind)
  return `${serverUrlOf(stack)}${SIGNAL_PATH}${instanceId}`
}

export async function closeHandle(records: Records | undefined, { instanceId }: Call<unknown>): Promise<Done> {
  const keys = (await signalsOf(records, instanceId)).map(({ uniqueId }) => signalKey(instanceId, uniqueId))
  await Promise.all([...keys, handleKey(instanceId)].map(async (key) => records?.delete(key)))
  return done()
}

export function waitHandle(records: Records | undefined): ResourceType {
  return defineResource({
    type: 'AWS::CloudFormation::WaitConditionHandle',
    properties: {},
    create: async (call) => done({ physicalId: await openHandle(records, call, 'aws') }),
    read: () => ({ props: {} }),
    delete: (call) => closeHandle(records, call),
  })
}
