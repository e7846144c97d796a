import { afterEach, describe, expect, test, vi } from 'vitest'
import { awsFacts, awsSchema, awsTypeNames } from '../../src/catalog/index.ts'
import { sandboxTarget } from '../../src/providers/sandbox/target.ts'
import { defineResource, namedBy, text } from '../../src/resource/define.ts'
import { subject } from '../support/handlers.ts'

const binding = { target: 'sandbox', account: '123456789012', partition: 'aws', region: 'eu-west-1' }
const stack = { id: 'id', name: 'shop', binding, directory: '/', notificationTopics: [], access: {} }

function sandbox(...others) {
  const rows = new Map()
  const store = { calls: 0 }
  const counted = (action) => async (key, value) => {
    store.calls++
    return action(key, value && JSON.parse(JSON.stringify(value)))
  }
  const records = {
    get: counted((key) => rows.get(key)),
    claim: counted((key, value) => rows.get(key) ?? rows.set(key, value).get(key)),
    put: counted((key, value) => void rows.set(key, value)),
    delete: counted((key) => void rows.delete(key)),
  }
  const target = sandboxTarget(
    { records, folder: '/' },
    async (type) => others.find((other) => other.type === type) ?? awsFacts(type),
  )
  const fresh = async (type, inStack = stack) => subject(await target.type(type), inStack)
  const made = async (type, props = {}) => {
    const one = await fresh(type)
    await one.create(props)
    return one
  }
  return { rows, store, target, fresh, made, lookup: (kind, key) => target.lookup(kind, key, stack) }
}

afterEach(() => vi.unstubAllEnvs())

test('binds to the region of the request, else of the environment', async () => {
  const { target } = sandbox()
  vi.stubEnv('AWS_REGION', 'ap-south-1')
  expect(await target.bind({ region: 'eu-west-1' })).toEqual(binding)
  expect((await target.bind({})).region).toBe('ap-south-1')
  vi.stubEnv('AWS_REGION', '')
  expect((await target.bind({})).region).toBe('us-east-1')
  expect(await target.type('AWS::No::Such')).toBeUndefined()
})

describe('ids and attributes', () => {
  test.each([
    [
      'AWS::SNS::Topic',
      { TopicName: 't' },
      'arn:aws:sns:eu-west-1:123456789012:t',
      { TopicName: 't', DisplayName: '' },
    ],
    [
      'AWS::SSM::Parameter',
      { Name: '/a/b', Type: 'String', Value: 7 },
      '/a/b',
      { Value: '7', Arn: 'arn:aws:ssm:eu-west-1:123456789012:parameter/a/b' },
    ],
    ['AWS::S3::Bucket', { BucketName: 'b' }, 'b', { Arn: 'arn:aws:s3:::b', DomainName: 'b.s3.amazonaws.com' }],
    ['AWS::S3::Bucket', {}, /^shop-subject-[a-z0-9]{12}$/, {}],
    [
      'AWS::SQS::Queue',
      { QueueName: 'q' },
      'https://sqs.eu-west-1.amazonaws.com/123456789012/q',
      { QueueName: 'q', Arn: 'arn:aws:sqs:eu-west-1:123456789012:q' },
    ],
    ['AWS::SQS::Queue', { FifoQueue: 'true' }, /\.fifo$/, {}],
    ['AWS::ECR::Repository', { RepositoryName: 'r' }, 'r', { Arn: 'arn:aws:ecr:eu-west-1:123456789012:repository/r' }],
    [
      'AWS::IAM::Role',
      { RoleName: 'r', Path: '/app/', AssumeRolePolicyDocument: {} },
      'r',
      { Arn: 'arn:aws:iam::123456789012:role/app/r' },
    ],
    ['AWS::EC2::VPC', { CidrBlock: '10.1.0.0/16' }, /^vpc-[0-9a-f]{17}$/, { CidrBlock: '10.1.0.0/16' }],
    [
      'AWS::RDS::DBInstance',
      { DBInstanceIdentifier: 'Db', Engine: 'postgres' },
      'db',
      { 'Endpoint.Port': '5432', DBInstanceArn: 'arn:aws:rds:eu-west-1:123456789012:db:db' },
    ],
  ])('%s %j', async (type, props, id, attributes) => {
    const { state } = await sandbox().made(type, props)
    expect(state.physicalId).toEqual(typeof id === 'string' ? id : expect.stringMatching(id))
    expect(state.attributes).toMatchObject(attributes)
  })

  test('every type gives all its attributes, keeps the stable ones, and gives a second object new unique ones', async () => {
    const { fresh, rows } = sandbox()
    const faults = []
    for (const type of awsTypeNames().filter((name) => name !== 'AWS::IAM::Policy')) {
      const [first, second] = [await fresh(type), await fresh(type)]
      await first.run('create')
      await second.run('create')
      if (first.state.physicalId === second.state.physicalId) faults.push(`${type} repeats its id`)
      const before = first.state.attributes
      if (awsFacts(type).updatable) await first.run('update', { changed: new Set(), previous: {} })
      for (const [name, { unique }] of Object.entries(awsFacts(type).attributes)) {
        const value = before[name]
        const shape = Array.isArray(value) ? 'list' : { string: 'scalar', object: 'map' }[typeof value]
        if (shape !== awsSchema(type).attributeKinds[name]) faults.push(`${type} ${name} is a ${shape}`)
        if (unique && value === second.state.attributes[name]) faults.push(`${type} repeats ${name}`)
        if (value !== first.state.attributes[name]) faults.push(`${type} moves ${name}`)
      }
      await first.delete()
      await second.delete()
    }
    expect(faults).toEqual([])
    expect(rows.size).toBe(0)
  })

  test('an update moves the attributes that follow from what changed', async () => {
    const { made } = sandbox()
    const template = await made('AWS::EC2::LaunchTemplate', { LaunchTemplateData: { ImageId: 'a' } })
    await template.update({ LaunchTemplateData: { ImageId: 'b' } })
    expect(template.state.attributes.LatestVersionNumber).toBe('2')

    const instance = await made('AWS::EC2::Instance', { InstanceType: 'a' })
    const before = instance.state.attributes
    await instance.update({ InstanceType: 'b' })
    expect(instance.state.attributes.PrivateIp).toBe(before.PrivateIp)
    expect(instance.state.attributes.PublicIp).not.toBe(before.PublicIp)
  })
})

describe('names', () => {
  test('a taken name is refused until its holder is deleted, and only in its region', async () => {
    const { made, fresh } = sandbox()
    const holder = await made('AWS::SQS::Queue', { QueueName: 'q' })
    const rival = await fresh('AWS::SQS::Queue')
    await expect(rival.create({ QueueName: 'q' })).rejects.toMatchObject({
      message: expect.stringContaining('already exists'),
      untouched: true,
    })
    expect(await rival.find()).toBeUndefined()
    await rival.delete({ physicalId: holder.state.physicalId })
    expect(await holder.read()).toBeDefined()

    const abroad = await fresh('AWS::SQS::Queue', { ...stack, binding: { ...binding, region: 'us-west-2' } })
    await abroad.create({ QueueName: 'q' })
    await holder.delete()
    await rival.create({ QueueName: 'q' })
    await holder.delete()
    expect((await rival.read()).props).toEqual({ QueueName: 'q' })
  })

  test('a name is unique within its scope', async () => {
    const { made } = sandbox()
    const group = (VpcId) => made('AWS::EC2::SecurityGroup', { GroupName: 'web', GroupDescription: 'x', VpcId })
    await group('vpc-1')
    await group('vpc-2')
    await expect(group('vpc-1')).rejects.toThrow('already exists')
  })

  test('a repeated create finds its own record, and so does the delete after a lost reply', async () => {
    const { made, rows } = sandbox()
    const topic = await made('AWS::SNS::Topic', { TopicName: 't' })
    const { physicalId } = topic.state
    expect((await topic.createAgain()).physicalId).toBe(physicalId)
    topic.state.memory = undefined
    expect(await topic.find()).toBe(physicalId)
    await topic.delete()
    expect(rows.size).toBe(0)
  })
})

test('any facts become a record, and their own handlers never run', async () => {
  const real = vi.fn()
  const thing = defineResource({
    type: 'OS::Test::Thing',
    properties: { name: text({ change: 'no-interruption' }) },
    attributes: { first_address: {}, subnets: {} },
    name: namedBy('name'),
    ...Object.fromEntries(
      ['create', 'read', 'update', 'delete', 'find', 'release', 'restore'].map((key) => [key, real]),
    ),
  })
  const { made, rows, target } = sandbox(thing)
  const [one, other] = [await made(thing.type, { name: 'a' }), await made(thing.type, { name: 'b' })]
  expect(one.state.physicalId).toMatch(/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/)
  expect(one.state.attributes).toEqual({ first_address: expect.stringMatching(/^10\./), subnets: [expect.any(String)] })

  await expect(one.update({ name: 'b' })).rejects.toThrow('already exists')
  await one.update({ name: 'c' })
  await other.update({ name: 'a' })
  expect([...rows.values()].map((row) => row.props.name).sort((a, b) => a.localeCompare(b))).toEqual(['a', 'c'])
  expect(Object.values(await target.type(thing.type))).not.toContain(real)
})

test('a copy of a real resource, which has no record, is updated and deleted', async () => {
  const { fresh, rows } = sandbox()
  const [changed, removed] = [await fresh('AWS::SNS::Topic'), await fresh('AWS::SNS::Topic')]
  for (const [n, copy] of [changed, removed].entries()) {
    const attributes = { TopicArn: `arn:real:${n}`, TopicName: 'real', DisplayName: '' }
    Object.assign(copy.state, { physicalId: attributes.TopicArn, attributes, memory: ['of another handler'] })
  }
  await changed.update({ DisplayName: 'new' })
  expect(changed.state.attributes).toEqual({ TopicArn: 'arn:real:0', TopicName: 'real', DisplayName: 'new' })
  await removed.delete()
  await changed.delete()
  expect(rows.size).toBe(0)
})

test('a create, an update and a delete each ask the store once', async () => {
  const { made, store } = sandbox()
  const queue = await made('AWS::SQS::Queue')
  await queue.update({ DelaySeconds: 5 })
  await queue.delete()
  expect(store.calls).toBe(3)
})

test('a policy attached to nothing gets an id, then fails to be created and to be deleted', async () => {
  const { fresh, made } = sandbox()
  const props = { PolicyName: 'p', PolicyDocument: {} }
  const policy = await fresh('AWS::IAM::Policy')
  await expect(policy.create(props)).rejects.toThrow('must be non-empty')
  expect(policy.state.physicalId).toEqual(expect.any(String))
  await expect(policy.delete()).rejects.toThrow('must be non-empty')
  expect(await (await made('AWS::IAM::Policy', { ...props, Roles: ['r'] })).read()).toBeDefined()
})

describe('lookups', () => {
  test('parameters', async () => {
    const { made, lookup } = sandbox()
    const parameter = await made('AWS::SSM::Parameter', { Type: 'String', Value: 'one' })
    const name = parameter.state.physicalId
    expect(await lookup('ssm', `${name}:1`)).toBe('one')
    await parameter.update({ Type: 'String', Value: 'two' })
    for (const key of [name, `${name}:2`, parameter.state.attributes.Arn]) expect(await lookup('ssm', key)).toBe('two')
    expect(await lookup('ssm', `${name}:3`)).toBeUndefined()
    expect(await lookup('exists', `AWS::SSM::Parameter::Name=${name}`)).toBe(true)
    await parameter.delete()
    expect(await lookup('ssm', name)).toBeUndefined()
    expect(await lookup('exists', `AWS::SSM::Parameter::Name=${name}`)).toBe(false)
    expect(await lookup('ssm', '/aws/service/ami-amazon-linux-latest/al2023')).toMatch(/^ami-[0-9a-f]{17}$/)
  })

  test('secrets', async () => {
    const { made, lookup } = sandbox()
    const recipe = { SecretStringTemplate: '{"user":"admin"}', GenerateStringKey: 'password', PasswordLength: 20 }
    const { state } = await made('AWS::SecretsManager::Secret', { Name: 'db', GenerateSecretString: recipe })
    expect(await lookup('secretsmanager', 'db:SecretString:user')).toBe('admin')
    expect(await lookup('secretsmanager', `${state.physicalId}:SecretString:password::`)).toMatch(/^\w{20}$/)
    expect(await lookup('secretsmanager', 'db:SecretString:other')).toBeUndefined()
    const unnamed = await made('AWS::SecretsManager::Secret', { SecretString: 'plain' })
    expect(await lookup('secretsmanager', unnamed.state.physicalId)).toBe('plain')
    expect(await lookup('secretsmanager', 'none')).toBeUndefined()
  })

  test('zones', async () => {
    expect(await sandbox().lookup('zones', '')).toEqual(['eu-west-1a', 'eu-west-1b', 'eu-west-1c'])
  })
})
