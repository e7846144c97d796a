import { afterAll, describe, expect, test } from 'vitest'
import { awsTarget } from '../../src/providers/aws/target.ts'
import { subject } from '../support/handlers.ts'
import { cloudControlServer } from './cloud-control-server.ts'
import { hurrying, pointAt, stackAt, stuttering, unique } from './environment.ts'

const [STREAM, USER, PATH, GROUP, TABLE, SCHEDULE] = [
  'AWS::Kinesis::Stream',
  'AWS::IAM::User',
  'AWS::ApiGateway::Resource',
  'AWS::Logs::LogGroup',
  'AWS::DynamoDB::Table',
  'AWS::Scheduler::Schedule',
]

const service = await cloudControlServer({
  [STREAM]: {
    identifier: ['Name'],
    createOnly: ['Name'],
    readOnly: ['Arn'],
    complete: ({ Name = unique() }) => ({ Name, Arn: `arn:stream/${Name}`, RetentionPeriodHours: 24 }),
  },
  [USER]: { identifier: ['UserName'], createOnly: ['UserName'], writeOnly: ['LoginProfile.Password'] },
  [PATH]: {
    identifier: ['RestApiId', 'ResourceId'],
    readOnly: ['ResourceId'],
    complete: () => ({ ResourceId: unique() }),
  },
  [GROUP]: { identifier: ['LogGroupName'] },
  [TABLE]: { identifier: ['TableName'] },
  [SCHEDULE]: { identifier: ['Name'] },
})
afterAll(service.close)
pointAt(service.endpoint)

const target = awsTarget()
const stack = stackAt(service.endpoint)
const resource = async (type, wrap = (plain) => plain) => subject(hurrying(wrap(await target.type(type))), stack)
const stored = (type, id) => service.resources.get(`${type} ${id}`)
const sent = (action) => service.calls.filter((call) => call.action === action)
const lastPatch = () => JSON.parse(sent('UpdateResource').at(-1).PatchDocument)

describe('Cloud Control', () => {
  test('creates, patches and deletes, with every step made twice', async () => {
    const stream = await resource(STREAM, stuttering)
    const before = service.resources.size
    await stream.create({ ShardCount: '1' })
    const id = stream.state.physicalId
    expect(service.resources.size).toBe(before + 1)
    expect(stream.state.attributes.Arn).toBe(`arn:stream/${id}`)
    expect((await stream.read()).props).toEqual({ ShardCount: 1 })

    await stream.update({ ShardCount: 2, RetentionPeriodHours: 48 })
    expect(stored(STREAM, id)).toMatchObject({ ShardCount: 2, RetentionPeriodHours: 48 })
    await stream.update({ ShardCount: 2 })
    expect(lastPatch()).toEqual([{ op: 'remove', path: '/RetentionPeriodHours' }])

    await stream.delete()
    await stream.delete()
    expect(stored(STREAM, id)).toBeUndefined()
    expect(await stream.read()).toBeUndefined()
  })

  test('sends a write-only value with every patch, and does not report it as drift', async () => {
    const user = await resource(USER)
    const props = { UserName: unique(), LoginProfile: { Password: 'first', PasswordResetRequired: true } }
    await user.create(props)
    await user.update({ ...props, Path: '/staff/' })
    expect(stored(USER, props.UserName)).toMatchObject({ Path: '/staff/', LoginProfile: props.LoginProfile })
    await user.update({ ...props, Path: '/staff/', LoginProfile: { ...props.LoginProfile, Password: 'second' } })
    expect(lastPatch()).toEqual([{ op: 'add', path: '/LoginProfile/Password', value: 'second' }])
    expect((await user.read()).props).not.toHaveProperty('LoginProfile')
  })

  test("spreads the stack's tags and keeps those set from outside", async () => {
    const stream = await resource(STREAM)
    await stream.create({ Tags: [{ Key: 'own', Value: '1' }] }, { tags: { stage: 'dev', own: 'stack' } })
    const tags = () =>
      Object.fromEntries(stored(STREAM, stream.state.physicalId).Tags.map((tag) => [tag.Key, tag.Value]))
    expect(tags()).toMatchObject({ own: '1', stage: 'dev' })
    stored(STREAM, stream.state.physicalId).Tags.unshift({ Key: 'outside', Value: 'x' })
    await stream.update({}, { tags: { stage: 'live' } })
    expect(tags()).toEqual({ outside: 'x', stage: 'live', 'anneal:instance': stream.state.instanceId })
  })

  test('gives the part of a compound identifier that Ref gives, and finds the resource by it', async () => {
    const path = await resource(PATH)
    await path.create({ RestApiId: 'api', ParentId: 'root', PathPart: 'orders' })
    expect(stored(PATH, `api|${path.state.physicalId}`)).toBeDefined()
    path.state.memory = undefined
    expect((await path.read()).props.PathPart).toBe('orders')
  })

  test('asks for a replacement when the service cannot update', async () => {
    const stream = await resource(STREAM)
    await stream.create({ Name: unique() })
    expect((await stream.update({ Name: unique() })).kind).toBe('needs-replacement')
    service.failures.push({ code: 'NotUpdatable' })
    expect((await stream.update({ ...stream.state.props, ShardCount: 3 })).kind).toBe('needs-replacement')
  })

  test('makes one resource when the reply to the create is lost', async () => {
    const before = service.resources.size
    service.dropReplyTo = 'CreateResource'
    await (await resource(STREAM)).create({})
    expect(service.dropReplyTo).toBeUndefined()
    expect(service.resources.size).toBe(before + 1)
  })

  test('tries a throttled request again under a new token', async () => {
    const stream = await resource(STREAM)
    await stream.create({})
    service.failures.push({ code: 'Throttling' })
    await stream.update({ ShardCount: 4 })
    expect(stored(STREAM, stream.state.physicalId).ShardCount).toBe(4)
  })

  test('tries a throttled create again, and finds it if the reply to that try is lost', async () => {
    const before = service.resources.size
    service.failures.push({ code: 'Throttling' })
    const stream = await resource(STREAM, (type) => ({
      ...type,
      async create(call) {
        const progress = await type.create(call)
        if (call.resume?.tries) throw new Error('lost')
        return progress
      },
    }))
    await expect(stream.create({})).rejects.toThrow('lost')
    await expect(stream.find()).rejects.toThrow('still creating')
    expect(stored(STREAM, await stream.find())).toBeDefined()
    expect(service.resources.size).toBe(before + 1)
  })

  const untrusted = { code: 'InvalidRequest', message: 'The service is not authorized to assume the provided role.' }
  const withRole = () => ({
    Name: unique(),
    ScheduleExpression: 'rate(1 hour)',
    FlexibleTimeWindow: { Mode: 'OFF' },
    Target: { Arn: 'arn:target', RoleArn: 'arn:aws:iam::123456789012:role/new' },
  })

  test('creates and updates once a new role has spread', async () => {
    const [schedule, props] = [await resource(SCHEDULE), withRole()]
    service.failures.push(untrusted)
    await schedule.create(props)
    service.failures.push(untrusted)
    await schedule.update({ ...props, Description: 'next' })
    expect([service.failures, stored(SCHEDULE, props.Name).Description]).toEqual([[], 'next'])
  })

  test('gives up on a role that stays refused', async () => {
    const longAgo = (call) => ({ ...call, resume: { ...call.resume, firstFailedAt: call.resume?.firstFailedAt && 1 } })
    const schedule = await resource(SCHEDULE, (type) => ({ ...type, create: (call) => type.create(longAgo(call)) }))
    service.failures.push(untrusted, untrusted)
    await expect(schedule.create(withRole())).rejects.toThrow('assume the provided role')
    expect(service.failures).toEqual([])
  })

  test.each([untrusted, { code: 'ServiceInternalError' }])(
    'does not repeat a create with no role after $code',
    async (failure) => {
      service.failures.push(failure)
      await expect((await resource(STREAM)).create({})).rejects.toThrow(failure.code)
    },
  )

  test('reads again after a fault on the way to the service', async () => {
    const stream = await resource(STREAM)
    service.refuseOnce = { action: 'GetResource', type: 'NetworkFailureException' }
    await stream.create({})
    expect([service.refuseOnce, stream.state.attributes.Arn]).toEqual([undefined, expect.stringMatching(/^arn:/)])
  })

  test('is given the time that its slowest types may take', async () => {
    expect((await target.type('AWS::OpenSearchService::Domain')).timeoutSeconds).toBe(36 * 3600)
  })

  test('serves a table whose stream has tags', async () => {
    const table = await resource(TABLE)
    const StreamSpecification = { StreamViewType: 'KEYS_ONLY', Tags: [{ Key: 'a', Value: '1' }] }
    await table.create({
      TableName: unique(),
      KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
      StreamSpecification,
    })
    expect(stored(TABLE, table.state.physicalId)).toMatchObject({ StreamSpecification })
  })

  test.each(['AlreadyExists', 'AccessDenied'])('never takes a resource that was there, after %s', async (code) => {
    const Name = unique()
    service.resources.set(`${STREAM} ${Name}`, { Name })
    if (code !== 'AlreadyExists') service.failures.push({ code })
    const stream = await resource(STREAM)
    await expect(stream.create({ Name })).rejects.toThrow(code)
    expect(stream.state.physicalId).toBeUndefined()
    expect(await stream.find()).toBeUndefined()
  })

  test('names what a failed create left behind', async () => {
    service.failures.push({ code: 'GeneralServiceException', afterActing: true })
    const [stream, Name] = [await resource(STREAM), unique()]
    await expect(stream.create({ Name })).rejects.toThrow('The handler failed')
    expect(stream.state.physicalId).toBe(Name)
  })

  test('refuses to delete when a snapshot is wanted', async () => {
    const stream = await resource(STREAM)
    await stream.create({})
    await expect(stream.delete({ snapshot: true })).rejects.toThrow('cannot take a snapshot')
    expect(stored(STREAM, stream.state.physicalId)).toBeDefined()
  })

  test('serves the updates in which a directly handled type starts and stops using a property that it lacks', async () => {
    const [group, LogGroupName] = [await resource(GROUP), unique()]
    service.resources.set(`${GROUP} ${LogGroupName}`, { LogGroupName })
    Object.assign(group.state, { physicalId: LogGroupName, props: { LogGroupName } })
    await group.update({ LogGroupName, RetentionInDays: 7, DataProtectionPolicy: { Name: 'mask' } })
    expect(stored(GROUP, LogGroupName)).toEqual({
      LogGroupName,
      RetentionInDays: 7,
      DataProtectionPolicy: { Name: 'mask' },
    })
    await group.update({ LogGroupName, RetentionInDays: 7 })
    expect(stored(GROUP, LogGroupName)).toEqual({ LogGroupName, RetentionInDays: 7 })
  })
})
