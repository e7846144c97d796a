import { execFileSync } from 'node:child_process'
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { loadAwsServiceSpecSync } from '@aws-cdk/aws-service-spec'
import { strFromU8, unzipSync } from 'fflate'
import type { Effect } from '../../src/resource/facts.ts'
import { UNLISTED_PROPERTIES } from './curated.ts'

export interface JsonSchema {
  readonly $ref?: string
  readonly type?: string | readonly string[]
  readonly properties?: Record<string, JsonSchema>
  readonly patternProperties?: Record<string, JsonSchema>
  readonly additionalProperties?: boolean | JsonSchema
  readonly required?: readonly string[]
  readonly items?: JsonSchema
  readonly insertionOrder?: boolean
  readonly oneOf?: readonly JsonSchema[]
  readonly anyOf?: readonly JsonSchema[]
  readonly allOf?: readonly JsonSchema[]
  readonly maximum?: number
  readonly maxLength?: number
  readonly pattern?: string
}

export interface RegistrySchema extends JsonSchema {
  readonly typeName: string
  readonly primaryIdentifier?: readonly string[]
  readonly readOnlyProperties?: readonly string[]
  readonly writeOnlyProperties?: readonly string[]
  readonly createOnlyProperties?: readonly string[]
  readonly conditionalCreateOnlyProperties?: readonly string[]
  readonly propertyTransform?: Record<string, string>
  readonly replacementStrategy?: string
  readonly handlers?: Record<string, unknown>
  readonly tagging?: { readonly taggable?: boolean; readonly tagUpdatable?: boolean; readonly tagProperty?: string }
}

export type SpecDatabase = ReturnType<typeof loadAwsServiceSpecSync>
const resourcesOf = (database: SpecDatabase) => database.all('resource')
export type SpecResource = ReturnType<typeof resourcesOf>[number]
export type SpecProperty = SpecResource['properties'][string]
export type SpecType = SpecProperty['type']

/** By type, or by `TYPE.PropertyType`, then by property. */
export type Guide = Record<string, Record<string, Effect> | undefined>

/** All that is known of one resource type. */
export interface TypeSources {
  readonly type: string
  readonly schema: RegistrySchema | undefined
  readonly spec: SpecResource | undefined
  readonly database: SpecDatabase
  readonly guide: Guide
}

/** `/properties/A/B` as `A.B`. A few schemas repeat `properties` at each level. */
export function dotted(pointers: readonly string[] = []): string[] {
  return pointers.map((pointer) =>
    pointer
      .split('/')
      .filter((step) => !['', '#', 'properties'].includes(step))
      .join('.'),
  )
}

export function resolve(root: RegistrySchema | undefined, schema: JsonSchema | undefined): JsonSchema | undefined {
  if (!schema?.$ref) return schema
  const steps = schema.$ref.split('/').slice(1)
  return resolve(
    root,
    steps.reduce<unknown>((part, step) => (part as Record<string, unknown> | undefined)?.[step], root) as JsonSchema,
  )
}

function readZip(file: string): string[] {
  return Object.entries(unzipSync(readFileSync(file)))
    .filter(([name]) => name.endsWith('.json'))
    .map(([, bytes]) => strFromU8(bytes))
}

function readTar(file: string): string[] {
  const folder = mkdtempSync(join(tmpdir(), 'anneal-schemas-'))
  try {
    execFileSync('tar', ['-xf', file, '-C', folder])
    return readdirSync(folder, { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith('.json'))
      .map((name) => readFileSync(join(folder, name), 'utf8'))
  } finally {
    rmSync(folder, { recursive: true })
  }
}

export function readSources(factsFolder: string, schemaZip?: string): TypeSources[] {
  const guide: Guide = JSON.parse(readFileSync(join(factsFolder, 'user-guide-update-requires.json'), 'utf8'))
  const texts = schemaZip ? readZip(schemaZip) : readTar(join(factsFolder, 'registry-schemas.tar.xz'))
  if (texts.length === 0) throw new Error(`${schemaZip ?? factsFolder} holds no schemas`)
  const schemas = new Map(texts.map((text): RegistrySchema => JSON.parse(text)).map((one) => [one.typeName, one]))
  const database = loadAwsServiceSpecSync()
  // A transform turns its types into others before CloudFormation sees them.
  const resources = resourcesOf(database).filter((resource) => !resource.cloudFormationTransform)
  const specs = new Map(resources.map((resource) => [resource.cloudFormationType, resource]))
  return [...new Set([...schemas.keys(), ...specs.keys(), ...Object.keys(UNLISTED_PROPERTIES)])]
    .sort()
    .map((type) => ({ type, schema: schemas.get(type), spec: specs.get(type), database, guide }))
}
