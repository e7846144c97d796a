import { readdirSync } from 'node:fs'
import { cpus } from 'node:os'
import type { Benchmark } from './harness.ts'

// `npm run bench -- engine startup` runs only those.

const SUFFIX = '.bench.ts'
const all = readdirSync(import.meta.dirname).flatMap((file) =>
  file.endsWith(SUFFIX) ? file.slice(0, -SUFFIX.length) : [],
)
const chosen = process.argv.length > 2 ? process.argv.slice(2) : all

console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0]?.model}`)
for (const name of chosen) {
  console.log(`\n${name}`)
  try {
    if (!all.includes(name)) throw new Error(`there is no such benchmark; there are ${all.join(', ')}`)
    const benchmark: Benchmark = (await import(`./${name}${SUFFIX}`)).default
    for await (const figure of benchmark()) {
      const verdict = figure.goal ? `  [${figure.goal.met ? 'met' : 'MISSED'}: ${figure.goal.text}]` : ''
      console.log(`  ${figure.name.padEnd(44)} ${figure.measured}${verdict}`)
      if (figure.goal?.met === false) process.exitCode = 1
    }
  } catch (error) {
    console.log(`  FAILED: ${error instanceof Error ? error.message : String(error)}`)
    process.exitCode = 1
  }
}
