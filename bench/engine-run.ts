import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import type * as Library from '../src/index.ts'

// One measurement, in a process of its own so that its memory can be read: `SHAPE COUNT STATE`.

const [shape = '', countText, state] = process.argv.slice(2)
const count = Number(countText)
const { Anneal, defineResource, done, list, number, text }: typeof Library = await import(
  pathToFileURL('dist/index.js').href
)

let seed = count
const random = () => {
  seed = (seed * 48_271) % 2_147_483_647
  return seed / 2_147_483_647
}

const needsOf = (n: number) =>
  n === 0 || shape === 'flat'
    ? []
    : shape === 'chain'
      ? [n - 1]
      : [0, 1, 2].filter(() => random() < 0.6).map(() => Math.floor(random() * n))
const nodes = Array.from({ length: count }, (_, n) => ({
  needs: needsOf(n),
  latency: shape === 'random' ? Math.round(50 + random() * 450) : 0,
}))
const finish: number[] = []
for (const { needs, latency } of nodes) finish.push(latency + Math.max(0, ...needs.map((need) => finish[need] ?? 0)))

const type = defineResource({
  type: 'Bench::Thing',
  properties: { Value: text({ change: 'no-interruption' }), Needs: list(text()), Latency: number({ required: true }) },
  create: ({ instanceId }) => done({ physicalId: instanceId }),
  read: () => undefined,
  update: ({ props }) => (props.Latency > 0 ? sleep(props.Latency, done()) : done()),
  delete: () => done(),
})

function template(value: string) {
  const resources = nodes.map(({ needs, latency }, n) => [
    `R${n}`,
    {
      Type: type.type,
      Properties: { Value: value, Latency: latency, Needs: needs.map((need) => ({ Ref: `R${need}` })) },
    },
  ])
  return { text: JSON.stringify({ Resources: Object.fromEntries(resources) }, undefined, 1) }
}

const anneal = await Anneal.open({ state, plugins: [type] })
const elapsed: number[] = []
for (const value of ['create', 'update']) {
  const request = { stack: 'bench', template: template(value) }
  const start = performance.now()
  const { succeeded, reason } = await (await anneal.deploy(request)).result
  if (!succeeded) throw new Error(reason)
  elapsed.push(performance.now() - start)
}
await anneal.close()
console.log(JSON.stringify({ createMs: elapsed[0], updateMs: elapsed[1], criticalPathMs: Math.max(...finish) }))
