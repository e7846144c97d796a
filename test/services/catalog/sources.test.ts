import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { describeType } from '../../../scripts/catalog/describe.ts'
import { readSources } from '../../../scripts/catalog/sources.ts'
import { typeData } from '../../../src/catalog/files.ts'
import { awsFacts, awsTypeNames } from '../../../src/catalog/index.ts'
import { decide } from '../../../src/plan/decide.ts'

const folder = join(process.env.ANNEAL_SHARED ?? '../shared', 'aws-types')
const guide = JSON.parse(readFileSync(join(folder, 'user-guide-update-requires.json'), 'utf8'))
const sources = readSources(folder)

/** A value of the property's shape, in which every scalar follows from `n`. */
function sample(property, n, depth = 0) {
  if (property.kind === 'list') return [sample(property.items, n, depth)]
  if (property.kind !== 'map') return property.kind === 'boolean' ? n === 1 : String(n)
  const members = Object.entries(depth > 3 ? {} : (property.properties ?? { key: property.otherProperties }))
  return Object.fromEntries(members.map(([key, member]) => [key, sample(member, n, depth + 1)]))
}

function edit(type, key) {
  const facts = awsFacts(type)
  const [before, after] = [1, 2].map((n) => ({ [key]: sample(facts.properties[key], n) }))
  return decide(facts, before, after)
}

test('the committed catalog is what the generator makes', () => {
  const stale = sources.filter((one) => JSON.stringify(describeType(one).data) !== JSON.stringify(typeData(one.type)))
  expect(stale.map(({ type }) => type)).toEqual([])
  expect(awsTypeNames()).toHaveLength(sources.length)
})

test('every property that the user guide marks as interrupting is reported so, or as graver', () => {
  const marked = sources.flatMap(({ type }) =>
    Object.keys(awsFacts(type).properties)
      .filter((key) => guide[type]?.[key] === 'some-interruption')
      .map((key) => ({ type, key, effect: edit(type, key)?.effect })),
  )
  expect(marked.length).toBeGreaterThanOrEqual(101)
  expect(marked.filter(({ effect }) => effect === undefined || effect === 'no-interruption')).toEqual([])

  // Graver needs a reason: the schema's word, or the guide's own on the property or a part of it.
  const replacesBySchema = ({ type, key }) => {
    const { schema } = sources.find((one) => one.type === type)
    const paths = [...(schema.createOnlyProperties ?? []), ...(schema.conditionalCreateOnlyProperties ?? [])]
    return paths.some((path) => path.split('/')[2] === key)
  }
  const graver = marked.filter((one) => one.effect !== 'some-interruption' && !replacesBySchema(one))
  expect(graver.map(({ type, key }) => `${type} ${key}`)).toEqual([
    'AWS::EMR::Cluster Instances',
    'AWS::ElastiCache::CacheCluster NumCacheNodes',
    'AWS::ElastiCache::ReplicationGroup NumNodeGroups',
    'AWS::Elasticsearch::Domain AdvancedSecurityOptions',
    'AWS::Elasticsearch::Domain ElasticsearchVersion',
    'AWS::Elasticsearch::Domain EncryptionAtRestOptions',
    'AWS::Lightsail::Instance Hardware',
  ])
})

test('every create-only path of a type with handlers replaces', () => {
  const missed = sources.flatMap(({ type, schema }) =>
    (schema?.handlers ? (schema.createOnlyProperties ?? []) : [])
      .map((path) => path.split('/')[2])
      .filter((key) => awsFacts(type).properties[key] && edit(type, key)?.effect !== 'replacement')
      .map((key) => `${type} ${key}`),
  )
  expect(missed).toEqual([])
})
