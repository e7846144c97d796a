import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { Anneal } from '../../../src/index.ts'
import { unique } from '../../aws/environment.ts'

export async function scratchFolder() {
  const folder = await mkdtemp(join(tmpdir(), 'anneal-aws-'))
  onTestFinished(() => rm(folder, { recursive: true }))
  return folder
}

export const of = (Type, Properties = {}, more = {}) => ({ Type: `AWS::${Type}`, Properties, ...more })
export const parameter = (Value, more) => of('SSM::Parameter', { Type: 'String', Value }, more)

/** A resource whose create the service refuses. */
export const failing = (DependsOn) => of('SQS::Queue', { MaximumMessageSize: 1 }, { DependsOn })

/** A stack in a state folder of its own, or beside another stack. */
export async function newStack(beside) {
  const state = beside?.state ?? (await scratchFolder())
  const anneal = beside?.anneal ?? (await Anneal.open({ state, retry: { firstDelayMs: 5 } }))
  if (!beside) onTestFinished(() => anneal.close())
  const name = unique('stack')
  const request = (template, more) => ({ stack: name, template: { text: JSON.stringify(template) }, ...more })
  return {
    name,
    state,
    anneal,
    plan: (template, more) => anneal.plan(request(template, more)),
    async deploy(template, more) {
      const operation = await anneal.deploy(request(template, more))
      const events = []
      for await (const event of operation) events.push(event)
      return { ...(await operation.result), events }
    },
    ids: async () =>
      Object.fromEntries(
        (await anneal.status(name)).resources.map(({ logicalId, physicalId }) => [logicalId, physicalId]),
      ),
  }
}
