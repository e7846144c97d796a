import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { own } from '../model/value.ts'
import {
  type CatalogIndex,
  type Disagreement,
  type ServiceData,
  serviceSlug,
  splitType,
  type TypeData,
} from './format.ts'

let folder: string | undefined
const files = new Map<string, unknown>()

function load(name: string): unknown {
  folder ??= dirname(createRequire(import.meta.url).resolve('#catalog/index.json'))
  if (!files.has(name)) files.set(name, JSON.parse(readFileSync(join(folder, `${name}.json`), 'utf8')))
  return files.get(name)
}

const index = () => load('index') as CatalogIndex

export function typeData(type: string): TypeData | undefined {
  const [service, resource] = splitType(type)
  if (!own(index(), service)?.includes(resource)) return undefined
  return (load(serviceSlug(service)) as ServiceData)[resource]
}

export function awsTypeNames(): string[] {
  return Object.entries(index()).flatMap(([service, resources]) => resources.map((name) => `${service}::${name}`))
}

export function disagreements(): readonly Disagreement[] {
  return load('disagreements') as Disagreement[]
}
