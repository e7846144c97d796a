import { once } from 'node:events'
import { createServer } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { awsTarget } from '../../src/providers/aws/target.ts'
import { subject } from '../support/handlers.ts'
import { pointAt, stackAt } from './environment.ts'

/** Creates parameters on a service that throttles whatever comes beyond `capacity` calls at once, or within `gapMs` of the last. */
async function createMany(count, capacity, gapMs = 0) {
  let nextAt = 0
  const seen = { inFlight: 0, peak: 0, throttled: 0, accepted: 0 }
  async function serve(request, response) {
    request.resume()
    const isOver = seen.inFlight >= capacity || Date.now() < nextAt
    if (!isOver) nextAt = Date.now() + gapMs
    seen[isOver ? 'throttled' : 'accepted']++
    if (!isOver) seen.peak = Math.max(seen.peak, ++seen.inFlight)
    // With no bound, every call is held until all have come.
    do await sleep(gapMs > 0 ? 0 : 20)
    while (capacity >= count && seen.peak < count)
    if (!isOver) seen.inFlight--
    response.writeHead(isOver ? 400 : 200).end(JSON.stringify(isOver ? { __type: 'ThrottlingException' } : {}))
  }
  const server = createServer((request, response) => void serve(request, response)).listen(0, '127.0.0.1')
  onTestFinished(() => server.close().closeAllConnections())
  await once(server, 'listening')
  const endpoint = `http://127.0.0.1:${server.address().port}`
  pointAt(endpoint)
  const type = await awsTarget().type('AWS::SSM::Parameter')
  await Promise.all(
    Array.from({ length: count }, () => subject(type, stackAt(endpoint)).create({ Type: 'String', Value: 'a' })),
  )
  return seen
}

test('sends a hundred calls at once to a service that takes them', async () => {
  expect(await createMany(100, 100)).toMatchObject({ peak: 100, throttled: 0 })
})

test('narrows to what a throttling service takes', async () => {
  const { accepted, throttled } = await createMany(300, 8)
  expect(accepted).toBe(300)
  expect(throttled).toBeLessThan(400)
})

test('a long queue for a slow service does not use up the tries of those at its end', async () => {
  expect((await createMany(60, 8, 50)).accepted).toBe(60)
})
