import { setTimeout as sleep } from 'node:timers/promises'
import { CloudFormation } from '@aws-sdk/client-cloudformation'
import { atMost, type Benchmark, CREDENTIALS, median, ms, scratchFolder, startServer } from './harness.ts'

const LONGEST_WAIT_MS = 120_000

function template(count: number, DisplayName: string): string {
  const resources = Array.from({ length: count }, (_, n) => [
    `T${n}`,
    { Type: 'AWS::SNS::Topic', Properties: { DisplayName } },
  ])
  return JSON.stringify({ Resources: Object.fromEntries(resources) })
}

/** Polls a stack until it settles, and gives the time that each answer took. */
async function settle(client: CloudFormation, StackName: string, pauseMs: number): Promise<number[]> {
  const latencies: number[] = []
  for (const deadline = Date.now() + LONGEST_WAIT_MS; Date.now() < deadline; await sleep(pauseMs)) {
    const start = performance.now()
    const status = (await client.describeStacks({ StackName })).Stacks?.[0]?.StackStatus ?? ''
    latencies.push(performance.now() - start)
    if (/^(CREATE|UPDATE)_COMPLETE$/.test(status)) return latencies
    if (!status.endsWith('_IN_PROGRESS')) throw new Error(`${StackName} ended in ${status}`)
  }
  throw new Error(`${StackName} did not settle`)
}

export default (async function* () {
  const { server, url: endpoint } = await startServer({ ANNEAL_STATE: scratchFolder() })
  try {
    const connect = () =>
      new CloudFormation({ endpoint, region: 'us-east-1', credentials: CREDENTIALS, maxAttempts: 1 })
    const clients = Array.from({ length: 50 }, connect)
    for (const verb of ['createStack', 'updateStack'] as const) {
      const start = performance.now()
      const outcomes = await Promise.allSettled(
        Array.from({ length: 200 }, async (_, n) => {
          const client = clients[n % clients.length] as CloudFormation
          const request = { StackName: `s${n}`, TemplateBody: template(5, verb) }
          await (verb === 'createStack' ? client.createStack(request) : client.updateStack(request))
          await settle(client, `s${n}`, 200)
        }),
      )
      const errors = outcomes.filter(({ status }) => status === 'rejected').length
      yield {
        name: `50 clients, 200 stacks of 5: ${verb}`,
        measured: `${ms(performance.now() - start)}, ${errors} errors`,
        goal: atMost(errors, 0, ' errors'),
      }
    }

    const [writer, reader] = [connect(), connect()]
    await writer.createStack({ StackName: 'large', TemplateBody: template(5000, 'one') })
    await settle(reader, 'large', 100)
    const start = performance.now()
    await writer.updateStack({ StackName: 'large', TemplateBody: template(5000, 'two') })
    const accepted = performance.now() - start
    const latencies = (await Promise.all([1, 2, 3, 4].map(() => settle(reader, 'large', 5))))
      .flat()
      .sort((a, b) => a - b)
    const p99 = latencies[Math.ceil(latencies.length * 0.99) - 1] ?? Number.NaN
    yield {
      name: 'UpdateStack of 5,000: answered, complete',
      measured: `${ms(accepted)}, ${ms(performance.now() - start)}`,
    }
    yield {
      name: 'DescribeStacks meanwhile: p50, p99',
      measured: `${ms(median(latencies))}, ${ms(p99)} of ${latencies.length} calls`,
      goal: atMost(p99, 50, ' ms'),
    }
  } finally {
    server.kill()
  }
} satisfies Benchmark)
