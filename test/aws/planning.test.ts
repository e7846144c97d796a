import { describe, expect, test } from 'vitest'
import { awsSchema, awsTypeNames } from '../../src/catalog/index.ts'
import { Unknown } from '../../src/model/value.ts'
import { decide } from '../../src/plan/decide.ts'
import { support } from '../../src/providers/aws/support.ts'
import { awsTarget } from '../../src/providers/aws/target.ts'
import { conform } from '../../src/resource/conform.ts'

const target = awsTarget()
const supported = await support()
const problems = async (type, props) => conform(await target.type(type), props).problems.map(({ message }) => message)

describe('what the AWS target refuses before it touches anything', () => {
  test('a type that neither a handler nor Cloud Control serves', async () => {
    const unserved = awsTypeNames().find(
      (name) => !awsSchema(name).hasHandlers && !supported.some(({ type }) => type === name),
    )
    expect(await target.type(unserved)).toBeUndefined()
    expect(await target.type('AWS::Nothing::Here')).toBeUndefined()
    expect(await target.type('constructor')).toBeUndefined()
  })

  test('a property that a handler lacks, where Cloud Control cannot step in', async () => {
    const alone = supported.filter(({ type }) => !awsSchema(type).hasHandlers)
    expect(alone.length).toBeGreaterThan(0)
    for (const { type, properties } of alone) {
      const facts = await target.type(type)
      for (const key of Object.keys(facts.properties).filter((name) => !properties.includes(name))) {
        expect(facts.validate({ [key]: 'set' }).join(), type).toContain(key)
      }
    }
  })

  test.each([
    ['AWS::SSM::Parameter', { Type: 'SecureString', Value: 'a' }, 'SecureString'],
    ['AWS::IAM::Policy', { PolicyName: 'a', PolicyDocument: {}, Roles: [] }, 'At least one'],
    ['AWS::Route53::RecordSet', { Name: 'a.test', Type: 'A' }, 'Exactly one'],
    ['AWS::SecretsManager::Secret', { SecretString: 'a', GenerateSecretString: {} }, 'cannot both'],
    ['AWS::SecretsManager::Secret', { GenerateSecretString: { GenerateStringKey: 'a' } }, 'together'],
    ['AWS::Lambda::Function', { Role: 'r', Runtime: 'java21', Code: { ZipFile: 'a' } }, 'Node.js or Python'],
    ['Custom::Thing', { ServiceToken: 'a', ServiceTimeout: 3601 }, 'from 1 to 3600'],
  ])('%s with %j', async (type, props, words) => {
    expect((await problems(type, props)).join()).toContain(words)
  })

  test('nothing for a value that is not known yet', async () => {
    const Roles = Unknown.named('Roles')
    expect(await problems('AWS::IAM::Policy', { PolicyName: 'a', PolicyDocument: {}, Roles })).toEqual([])
  })

  test('an update policy that no handler carries out', async () => {
    expect((await target.type('AWS::Lambda::Alias')).policies).toEqual([])
  })
})

test("a custom resource's change may replace it, and its token cannot change", async () => {
  const facts = await target.type('Custom::Thing')
  const props = { ServiceToken: 'a', Size: { Of: 1 } }
  expect(decide(facts, props, { ...props, Size: { Of: 2 } })).toMatchObject({ effect: 'replacement', certain: false })
  expect(decide(facts, props, { ...props, ServiceToken: 'b' })).toMatchObject({
    effect: 'not-supported',
    certain: true,
  })
})
