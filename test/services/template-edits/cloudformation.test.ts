import { execFileSync } from 'node:child_process'
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { fullDiff } from '@aws-cdk/cloudformation-diff'
import { afterAll, expect, test } from 'vitest'
import { awsSchema } from '../../../src/catalog/index.ts'
import { InputError } from '../../../src/model/errors.ts'
import { planOffline } from '../../../src/offline.ts'
import { parse } from '../../../src/template/parse.ts'
import { toJson } from '../../../src/template/tree.ts'

const scratch = mkdtempSync(join(tmpdir(), 'anneal-edits-'))
afterAll(() => rmSync(scratch, { recursive: true }))
const archive = join(process.env.ANNEAL_SHARED ?? '../shared', 'template-edits', 'template-edits.tar.xz')
execFileSync('tar', ['-xf', archive, '-C', scratch])
const root = join(scratch, 'template-edits', 'cloudformation')

const valid = []
const broken = []
for (const name of readdirSync(root)) {
  const [template, from] = readdirSync(join(root, name))
    .sort()
    .map((file) => join(root, name, file))
  try {
    const plan = await planOffline({ template, from })
    const [before, after] = [from, template].map((file) => toJson(parse({ file, text: readFileSync(file, 'utf8') })))
    valid.push({ name, template, from, plan, before, after })
  } catch (error) {
    broken.push({ name, error })
  }
}

const changeOf = ({ plan }, id) => plan.changes.find(({ logicalId }) => logicalId === id)

/** A value with the conditions, mappings and parameters that it rests on written out. */
function expanded(value, template) {
  if (typeof value !== 'object' || value === null) return value
  if (Array.isArray(value)) return value.map((item) => expanded(item, template))
  const condition = value.Condition ?? value['Fn::If']?.[0]
  return {
    ...Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, expanded(inner, template)])),
    condition: typeof condition === 'string' ? expanded(template.Conditions[condition], template) : undefined,
    mappings: value['Fn::FindInMap'] && template.Mappings,
    default: template.Parameters?.[value.Ref]?.Default,
  }
}

const existenceOf = (id, template) => expanded({ Condition: template.Resources[id].Condition }, template).condition

test('nearly every pair is planned, and a broken one gets its file, line and cause', () => {
  expect(valid.length + broken.length).toBe(300)
  expect(broken.length).toBeLessThan(10)
  for (const { name, error } of broken) {
    expect(error, name).toBeInstanceOf(InputError)
    expect(error.message).toMatch(new RegExp(`${name}/(before|after)\\.\\w+:\\d+:\\d+: \\S+ \\S+`))
  }
})

test('a template against itself is empty', async () => {
  for (const file of valid.flatMap(({ template, from }) => [template, from])) {
    expect(await planOffline({ template: file, from: file }), file).toMatchObject({
      changes: [],
      blockers: [],
      outputs: [],
    })
  }
})

test('what is added and removed is what the logical ids and conditions say', () => {
  const faults = valid.flatMap((pair) => {
    const { before, after, name } = pair
    return Object.keys({ ...before.Resources, ...after.Resources }).flatMap((id) => {
      const [old, next, change] = [before.Resources[id], after.Resources[id], changeOf(pair, id)]
      const comesOrGoes = change?.action === 'add' || change?.action === 'remove'
      const isRight =
        old && next
          ? !comesOrGoes || !isDeepStrictEqual(existenceOf(id, before), existenceOf(id, after))
          : change?.action === (next ? 'add' : 'remove') && (change.certain || (next ?? old).Condition !== undefined)
      return isRight ? [] : `${name} ${id}`
    })
  })
  expect(faults).toEqual([])
})

test('a resource that gains or loses a condition may go or come', () => {
  const flipped = valid.flatMap((pair) =>
    Object.entries(pair.after.Resources).flatMap(([id, { Condition }]) => {
      const old = pair.before.Resources[id]
      return old && !old.Condition !== !Condition ? { ...pair, id, action: Condition ? 'remove' : 'add' } : []
    }),
  )
  expect(flipped.length).toBeGreaterThan(5)
  const missed = flipped.filter((one) => changeOf(one, one.id)?.action !== one.action)
  expect(missed.map(({ name, id }) => `${name} ${id}`)).toEqual([])
})

const impacts = valid.flatMap((pair) => {
  const { changes } = fullDiff(pair.before, pair.after).resources
  return Object.entries(changes).map(([id, diff]) => ({ ...pair, id, diff, change: changeOf(pair, id) }))
})
const replaces = (impact) => impact === 'WILL_REPLACE' || impact === 'MAY_REPLACE'
const named = (some) => some.map(({ name, id }) => `${name} ${id}`)

test("each replacement in the CDK's diff is reported, unless the schema does not make the property create-only", () => {
  const reported = impacts.filter(({ diff }) => replaces(diff.changeImpact))
  expect(reported.length).toBeGreaterThan(20)
  const isExcused = ({ diff, change }) =>
    Object.entries(diff.propertyUpdates)
      .filter(([, update]) => replaces(update.changeImpact))
      .every(
        ([key]) =>
          change?.causes.some(({ path }) => path.startsWith(key)) &&
          !awsSchema(diff.resourceType).createOnly.some((path) => path.split('.')[0] === key),
      )
  expect(named(reported.filter((one) => one.change?.effect !== 'replacement' && !isExcused(one)))).toEqual([])
})

/** `!Sub "${A.B}"` is `!GetAtt A.B`. */
function respelled(value) {
  const attribute = /^\$\{(\w+)\.(\w+)\}$/.exec(value?.['Fn::Sub'] ?? '')
  return attribute ? { 'Fn::GetAtt': attribute.slice(1) } : value
}

test("each resource in the CDK's diff is in the plan, unless it is respelled or only its order or update policy moves", () => {
  const isIdle = ({ diff }) =>
    Object.values(diff.propertyUpdates).every(({ oldValue, newValue }) =>
      isDeepStrictEqual(respelled(oldValue), respelled(newValue)),
    ) && Object.keys(diff.otherChanges).every((key) => ['UpdatePolicy', 'CreationPolicy', 'DependsOn'].includes(key))
  expect(impacts.length).toBeGreaterThan(300)
  expect(named(impacts.filter((one) => !one.change && !isIdle(one)))).toEqual([])
})

test("each replacement that the CDK's diff lacks comes through a mapping, a parameter, a condition or another resource", () => {
  const extra = valid
    .flatMap(({ name, plan }) => plan.changes.map((change) => ({ name, id: change.logicalId, change })))
    .filter(({ change }) => change.effect === 'replacement')
    .filter(
      ({ name, id }) => !impacts.some((one) => one.name === name && one.id === id && replaces(one.diff.changeImpact)),
    )
  expect(extra.length).toBeGreaterThan(20)
  const isIndirect = ({ change }) => /^(mapping|parameter|condition) |replaced$/.test(change.causes[0].because[0])
  expect(named(extra.filter((one) => !isIndirect(one)))).toEqual([])
})
