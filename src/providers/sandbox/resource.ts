import { awsSchema } from '../../catalog/index.ts'
import { fingerprint, isMap, type Json, type JsonMap, own } from '../../model/value.ts'
import type { Facts } from '../../resource/facts.ts'
import { type Call, done, type Handlers, ResourceError, type ResourceType, wait } from '../../resource/handlers.ts'
import type { Records } from '../../resource/target.ts'
import { attributesOf, movedAttributes } from './attributes.ts'
import { type Kind, physicalIdOf, subjectOf } from './identity.ts'
import { readRecord, recordKey, type SandboxRecord } from './records.ts'
import { LATE_FAULTS } from './refusals.ts'

/** Which record an instance holds. One that was copied from a real stack holds none. */
type Holding = {
  readonly key?: string
  /** The record under its former name, which is yet to be removed. */
  readonly former?: string
  readonly version?: number
  readonly history?: readonly Json[]
}

/** SSM keeps a parameter's last 100 versions. */
const SSM_VERSIONS = 99

const remember = (sandbox: Holding): JsonMap => ({ sandbox })

function holdingOf({ memory }: Call): Holding {
  return isMap(memory) && isMap(memory.sandbox) ? (memory.sandbox as Holding) : {}
}

/** A type that exists as records only. Each handler call makes at most one call to the store. */
export function recordOnly(facts: Facts, records: Records): ResourceType {
  const kind: Kind = { facts, schema: awsSchema(facts.type) }
  const lateFault = (call: Call) => own(LATE_FAULTS, facts.type)?.(call.props)

  function keyOf(call: Call, physicalId: string): string {
    const name = facts.name?.(call.props)
    const label = typeof name === 'string' ? name : name === undefined ? physicalId : fingerprint(name)
    return recordKey(call.stack.binding, facts.type, label)
  }

  function newRecord(call: Call): SandboxRecord {
    const subject = subjectOf(kind, call)
    const [physicalId, attributes] = [physicalIdOf(kind, subject, call), attributesOf(kind, subject, call)]
    return { owner: call.instanceId, physicalId, props: call.props, attributes, version: 1 }
  }

  async function claim(key: string, record: SandboxRecord): Promise<SandboxRecord> {
    const held = (await records.claim(key, record)) as SandboxRecord
    if (held.owner !== record.owner) throw new ResourceError(`${held.physicalId} already exists`, { untouched: true })
    return held
  }

  const update: Handlers['update'] = async (call) => {
    const fault = lateFault(call)
    if (fault) throw new ResourceError(fault, { untouched: true })
    const holding = holdingOf(call)
    if (holding.former !== undefined) {
      await records.delete(holding.former)
      return wait(0, { memory: remember({ ...holding, former: undefined }) })
    }
    const { instanceId: owner, physicalId, props } = call
    const attributes = movedAttributes(kind, subjectOf(kind, call, call.attributes), call, call.changed)
    const version = (holding.version ?? 1) + 1
    const history =
      facts.type === 'AWS::SSM::Parameter'
        ? [...(holding.history ?? []), call.previous.Value ?? ''].slice(-SSM_VERSIONS)
        : undefined
    const record = { owner, physicalId, props, attributes: { ...call.attributes, ...attributes }, version, history }
    const key = keyOf(call, physicalId)
    if (key !== holding.key) {
      await claim(key, record)
      return wait(0, { memory: remember({ ...holding, key, former: holding.key }) })
    }
    await records.put(key, record)
    return done({ attributes, memory: remember({ key, version, history }) })
  }

  return {
    ...facts,
    // The facts may be those of a real type, whose own handlers must never run here.
    release: undefined,
    restore: undefined,
    update: facts.updatable ? update : undefined,

    async create(call) {
      const record = newRecord(call)
      const fault = lateFault(call)
      // As on AWS, the id is given before the failure, so that the rollback has something to delete.
      if (fault && call.resume === undefined) return wait(0, { physicalId: record.physicalId, resume: true })
      if (fault) throw new ResourceError(fault)
      const key = keyOf(call, record.physicalId)
      const { physicalId, attributes } = await claim(key, record)
      return done({ physicalId, attributes, memory: remember({ key }) })
    },

    async find(call) {
      const record = await readRecord(records, keyOf(call, newRecord(call).physicalId))
      return record?.owner === call.instanceId ? record.physicalId : undefined
    },

    async read(call) {
      const key = holdingOf(call).key ?? keyOf(call, call.physicalId)
      const record = await readRecord(records, key)
      if (record?.physicalId !== call.physicalId) return undefined
      return { props: record.props, attributes: record.attributes, memory: remember({ key, version: record.version }) }
    },

    async delete(call) {
      const fault = lateFault(call)
      if (fault) throw new ResourceError(fault, { untouched: true })
      const { key, former } = holdingOf(call)
      if (key === undefined) {
        const likely = keyOf(call, call.physicalId)
        const isOwn = (await readRecord(records, likely))?.owner === call.instanceId
        return isOwn ? wait(0, { memory: remember({ key: likely }) }) : done()
      }
      await records.delete(former ?? key)
      return former === undefined ? done({ memory: remember({}) }) : wait(0, { memory: remember({ key }) })
    },
  }
}
