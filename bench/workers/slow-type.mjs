import { setTimeout as sleep } from 'node:timers/promises'
import { defineResource, done, list, number, text } from '../../dist/index.js'

/** A resource whose create takes as long as it is told to. */
export default defineResource({
  type: 'Bench::Slow',
  properties: { Latency: number({ required: true }), Needs: list(text()) },
  create: ({ props, instanceId }) => sleep(props.Latency, done({ physicalId: instanceId })),
  read: () => undefined,
  delete: () => done(),
})
