import type { Signal } from '../../model/state.ts'
import { isMap, type Json } from '../../model/value.ts'
import { defineResource } from '../../resource/define.ts'
import { done, type ResourceType } from '../../resource/handlers.ts'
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

/** Takes the JSON document that is sent to a handle. Gives the HTTP status of the answer. */
export async function receiveSignal(records: Records, id: string, body: Json): Promise<200 | 400 | 404 | 429> {
  if ((await records.get(handleKey(id))) === undefined) return 404
  if (!isMap(body) || (body.Status !== 'SUCCESS' && body.Status !== 'FAILURE') || typeof body.UniqueId !== 'string')
    return 400
  if ((await signalsOf(records, id)).length >= MOST_SIGNALS) return 429
  await records.put(signalKey(id, body.UniqueId), {
    uniqueId: body.UniqueId,
    success: body.Status === 'SUCCESS',
    data: body.Data ?? '',
  })
  return 200
}

export function waitHandle(records: Records | undefined): ResourceType {
  return defineResource({
    type: 'AWS::CloudFormation::WaitConditionHandle',
    properties: {},
    async create({ instanceId, stack }) {
      await records?.put(handleKey(instanceId), true)
      const { serverUrl } = stack.access
      const base =
        process.env.ANNEAL_URL || (typeof serverUrl === 'string' ? serverUrl : `http://127.0.0.1:${DEFAULT_PORT}`)
      return done({ physicalId: `${base.replace(/\/$/, '')}${SIGNAL_PATH}${instanceId}` })
    },
    read: () => ({ props: {} }),
    async delete({ instanceId }) {
      const keys = (await signalsOf(records, instanceId)).map(({ uniqueId }) => signalKey(instanceId, uniqueId))
      await Promise.all([...keys, handleKey(instanceId)].map(async (key) => records?.delete(key)))
      return done()
    },
  })
}
