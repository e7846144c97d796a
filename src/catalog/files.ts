import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { own } from '../model/value.ts'
import { type CatalogIndex, type Disagreement, serviceSlug, splitType, type TypeData } from './format.ts'

let folder: string | undefined
let parsedIndex: CatalogIndex | undefined
const texts = new Map<string, string>()

function read(name: string): string {
  folder ??= dirname(createRequire(import.meta.url).resolve('#catalog/index.json'))
  const text = texts.get(name) ?? readFileSync(join(folder, `${name}.json`), 'utf8')
  texts.set(name, text)
  return text
}

function index(): CatalogIndex {
  parsedIndex ??= JSON.parse(read('index')) as CatalogIndex
  return parsedIndex
}

export function typeData(type: string): TypeData | undefined {
  const [service, resource] = splitType(type)
  if (!own(index(), service)?.includes(resource)) return undefined
  // A service's file has one type a line. Parsing that line alone saves milliseconds on the large services.
  const text = read(serviceSlug(service))
  const start = text.indexOf('{', text.indexOf(`\n"${resource}":`))
  return JSON.parse(text.slice(start, text.lastIndexOf('}', text.indexOf('\n', start)) + 1))
}

export function awsTypeNames(): string[] {
  return Object.entries(index()).flatMap(([service, resources]) => resources.map((name) => `${service}::${name}`))
}

export function disagreements(): readonly Disagreement[] {
  return JSON.parse(read('disagreements'))
}
