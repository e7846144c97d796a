import { describe, expect, test } from 'vitest'
import { ALSO_STATEFUL, ATTRIBUTES, NAMES } from '../../scripts/catalog/curated.ts'
import { explain } from '../../src/catalog/explain.ts'
import { awsFacts, awsSchema, awsTypeNames } from '../../src/catalog/index.ts'
import { InputError } from '../../src/model/errors.ts'
import { decide } from '../../src/plan/decide.ts'
import { conform } from '../../src/resource/conform.ts'
import { object, text } from '../../src/resource/define.ts'

const facts = (type) => awsFacts(`AWS::${type}`)
const problems = (type, props) => conform(facts(type), props).problems.map((problem) => problem.message)

test('knows a type only by its exact name', () => {
  expect(facts('SQS::Queue').type).toBe('AWS::SQS::Queue')
  const others = ['', 'constructor', 'aws::sqs::Queue', 'AWS::SQS::constructor', '../x::y', 'AWS::Serverless::Function']
  expect(others.map(awsFacts)).toEqual(others.map(() => undefined))
})

test('every top-level property has an effect and a source, and every fact names a property that exists', () => {
  const faults = awsTypeNames().flatMap((type) => {
    const { properties, attributes } = awsFacts(type)
    const { name, tags } = awsSchema(type)
    const named = [name?.property, name?.scope, tags?.property, ...Object.values(attributes).map(({ from }) => from)]
    return [
      ...Object.keys(properties).filter((key) => !properties[key].change || !properties[key].source),
      ...named.flat().filter((key) => key !== undefined && !properties[key]),
    ].map((key) => `${type} ${key}`)
  })
  expect(faults).toEqual([])
  expect([...ALSO_STATEFUL, ...Object.keys({ ...NAMES, ...ATTRIBUTES })].filter((type) => !awsFacts(type))).toEqual([])
})

describe('effects', () => {
  test('a nested create-only path replaces, and its siblings do not', () => {
    const encryption = (EncryptionType) => ({ EncryptionConfiguration: { EncryptionType } })
    expect(decide(facts('ECR::Repository'), encryption('AES256'), encryption('KMS')).effect).toBe('replacement')
    const effect = (ComputeResources) =>
      decide(facts('Batch::ComputeEnvironment'), { ComputeResources: {} }, { ComputeResources }).effect
    expect(effect({ SpotIamFleetRole: 'r' })).toBe('replacement')
    expect(effect({ MaxvCpus: 2 })).toBe('no-interruption')
  })

  test('the order of an unordered list, the type of a scalar and ignored case are no change', () => {
    const tags = ['a', 'b'].map((Key) => ({ Key, Value: 'v' }))
    const [before, after] = [
      { Tags: tags, DelaySeconds: 30 },
      { Tags: tags.toReversed(), DelaySeconds: '30' },
    ]
    expect(decide(facts('SQS::Queue'), before, after)).toBeUndefined()
    expect(
      decide(facts('RDS::DBInstance'), { DBInstanceIdentifier: 'A' }, { DBInstanceIdentifier: 'a' }),
    ).toBeUndefined()
  })

  test('a conditional fact is an uncertain replacement, with its condition in words', () => {
    expect(decide(facts('Events::Rule'), { EventBusName: 'a' }, { EventBusName: 'b' })).toMatchObject({
      effect: 'replacement',
      certain: false,
      differences: [{ condition: expect.stringContaining('for some values') }],
    })
  })
})

describe('validation', () => {
  test('takes a document as a map or as text, and converts scalars', () => {
    expect(problems('SQS::Queue', { RedrivePolicy: '{}', RedriveAllowPolicy: { any: 1 } })).toEqual([])
    expect(conform(facts('SQS::Queue'), { DelaySeconds: '5', FifoQueue: 'true', QueueName: 7 }).props).toEqual({
      DelaySeconds: 5,
      FifoQueue: true,
      QueueName: '7',
    })
  })

  test('refuses what CloudFormation refuses', () => {
    expect(problems('SQS::Queue', { Arn: 'x' })).toEqual(['Arn is not a known property.'])
    expect(problems('SSM::Parameter', { Type: 'String' })).toEqual(['Value is required.'])
    expect(problems('S3::Bucket', { VersioningConfiguration: { Status: 'Enabled', Staus: 1 } })).toEqual([
      'VersioningConfiguration.Staus is not a known property. Did you mean Status?',
    ])
  })

  test('follows a recursive table to any depth', () => {
    const Statement = { NotStatement: { Statement: { NotStatement: { Statement: { Nonsense: 1 } } } } }
    expect(problems('WAFv2::WebACL', { Rules: [{ Statement }] })).toContain(
      'Rules[0].Statement.NotStatement.Statement.NotStatement.Statement.Nonsense is not a known property.',
    )
  })
})

test('traits', () => {
  expect(facts('EC2::SubnetRouteTableAssociation')).toMatchObject({ updatable: false, deleteFirst: true })
  expect(facts('ECR::Repository')).toMatchObject({ stateful: true, taggable: true })
  expect(facts('SNS::Topic').stateful).toBeFalsy()
  const policy = (props) => facts('RDS::DBInstance').defaultDeletionPolicy(props)
  expect([{}, { DBClusterIdentifier: 'c' }].map(policy)).toEqual(['Snapshot', 'Delete'])
})

test('a name counts only where two resources cannot share it', () => {
  expect(facts('DynamoDB::Table').name({ TableName: 't' })).toBe('t')
  expect(facts('DynamoDB::Table').name({})).toBeUndefined()
  expect(facts('ECS::Service').name({ ServiceName: 's', Cluster: 'c' })).toEqual(['c', 's'])
  for (const type of ['ApiGateway::RestApi', 'ECS::TaskDefinition', 'Route53::HostedZone'])
    expect(facts(type).name?.({ Name: 'n', Family: 'f' }), type).toBeUndefined()
})

test('attributes say what moves them', () => {
  const { attributes, id } = facts('SNS::Topic')
  expect(attributes.TopicArn).toMatchObject({ from: [], unique: true })
  expect(attributes.DisplayName.predict({ DisplayName: 'd' })).toBe('d')
  expect(attributes.TopicName.predict({})).toBeUndefined()
  expect(id).toBeUndefined()
  expect(facts('S3::Bucket').id.predict({ BucketName: 'b' })).toBe('b')
  expect(facts('IAM::User').attributes.Arn.from).toContain('Path')
  expect(facts('StepFunctions::StateMachine').attributes.StateMachineRevisionId.from).toBeUndefined()
})

describe('explain', () => {
  test('gives the effect, the rule and the source', () => {
    expect(explain(facts('RDS::DBInstance'), 'DBInstanceClass').rows).toEqual([
      { path: 'DBInstanceClass', kind: 'text', required: false, effect: 'some-interruption', source: 'user guide' },
    ])
    expect(explain(facts('EC2::Volume'), 'Size').rows[0].rule).toContain('cannot shrink')
    expect(explain(facts('S3::Bucket')).traits.join(' ')).toContain('holds data')
  })

  test('lists a nested property only where it differs from its parent, for any facts', () => {
    const disk = object({ size: text(), kind: text({ change: 'replacement' }) }, { change: 'no-interruption' })
    const thing = { type: 'My::Thing', properties: { disk, other: text() }, attributes: {}, updatable: true }
    const effects = (...args) => explain(...args).rows.map(({ path, effect }) => `${path} ${effect}`)
    expect(effects(thing)).toEqual(['disk no-interruption', 'disk.kind replacement', 'other replacement'])
    expect(effects(thing, 'disk.size')).toEqual(['disk.size no-interruption'])
    expect(effects({ ...thing, updatable: false }, 'disk.size')).toEqual(['disk.size replacement'])
  })

  test('covers every type, recursive ones included', () => {
    const short = (type) => explain(awsFacts(type)).rows.length < Object.keys(awsFacts(type).properties).length
    expect(awsTypeNames().filter(short)).toEqual([])
  })

  test('names the nearest property', () => {
    expect(() => explain(facts('SQS::Queue'), 'Tags[0].Kye')).toThrow(
      new InputError('AWS::SQS::Queue has no property Tags.Kye. Did you mean Key?'),
    )
  })
})
