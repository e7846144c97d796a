import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { parseArgs } from 'node:util'
import { parityPages } from './parity/pages.ts'
import { declaredHandlers } from './parity/targets.ts'

const { check } = parseArgs({ options: { check: { type: 'boolean' } } }).values
const inDocs = (path: string) => new URL(`../docs/${path}`, import.meta.url)
const current = (path: string) => (existsSync(inDocs(path)) ? readFileSync(inDocs(path), 'utf8') : undefined)

const pages = parityPages(await declaredHandlers(new URL('../src/providers/', import.meta.url)))
const present = existsSync(inDocs('parity')) ? readdirSync(inDocs('parity')).map((name) => `parity/${name}`) : []
const stale = [...new Set([...pages.keys(), ...present])].filter((path) => pages.get(path) !== current(path))

if (!check) {
  mkdirSync(inDocs('parity'), { recursive: true })
  for (const path of stale) {
    const text = pages.get(path)
    if (text === undefined) rmSync(inDocs(path))
    else writeFileSync(inDocs(path), text)
  }
} else if (stale.length > 0) {
  console.error(`Out of date in docs/: ${stale.join(', ')}. Run "npx tsx scripts/parity.ts".`)
  process.exitCode = 1
}
