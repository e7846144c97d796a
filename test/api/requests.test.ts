import { paginateDescribeStackEvents, paginateListStacks } from '@aws-sdk/client-cloudformation'
import { expect, test, vi } from 'vitest'
import { collect } from '../support/project.ts'
import { gate, of, serve, stored, topic } from '../support/server.ts'

const StackName = 'app'
const withParameters = (Parameters, Resources = { T: topic({ DisplayName: { Ref: 'P' } }) }) => ({
  Parameters,
  Resources,
})
const given = (values) => ({
  Parameters: Object.entries(values).map(([ParameterKey, ParameterValue]) => ({ ParameterKey, ParameterValue })),
})
const policy = (...Statement) => JSON.stringify({ Statement })
const statement = (Effect, more) => ({ Effect, Action: 'Update:*', Principal: '*', Resource: '*', ...more })

test("requests are refused in AWS's words", async () => {
  const { create, update, cfn } = await serve()
  const template = withParameters({ P: { Type: 'String' } })
  await create(template, given({ P: 'a' }))
  const previous = (ParameterKey, more) => ({ Parameters: [{ ParameterKey, UsePreviousValue: true, ...more }] })
  const refusals = [
    [() => update(template, given({ P: 'a' })), 'No updates are to be performed.'],
    [() => update(undefined, { UsePreviousTemplate: true, ...previous('P') }), 'No updates are to be performed.'],
    [() => cfn.describeStacks({ StackName: 'x' }), 'Stack with id x does not exist'],
    [() => cfn.describeStackEvents({ StackName: 'x' }), 'Stack [x] does not exist'],
    [() => update(undefined), 'Either Template URL or Template Body must be specified.'],
    [() => update(template), 'Parameters: [P] must have values'],
    [() => update(template, given({ P: 'a', Q: 'b' })), 'Parameters: [Q] do not exist in the template'],
    [
      () => update(template, previous('P', { ParameterValue: 'b' })),
      'Invalid input for parameter key P. Cannot specify usePreviousValue as true and non empty value for a parameter',
    ],
    [
      () => update(template, previous('Q')),
      'Invalid input for parameter key Q. Cannot specify usePreviousValue as true for a parameter key not in the previous template',
    ],
    [
      () => update({ Transform: 'AWS::LanguageExtensions', Resources: { T: topic() } }),
      'Requires capabilities : [CAPABILITY_AUTO_EXPAND]',
      'InsufficientCapabilitiesException',
    ],
    [
      () => update({ U: of('IAM::User') }),
      'Requires capabilities : [CAPABILITY_IAM]',
      'InsufficientCapabilitiesException',
    ],
    [
      () => update({ U: of('IAM::User', { UserName: 'u' }) }, { Capabilities: ['CAPABILITY_IAM'] }),
      'Requires capabilities : [CAPABILITY_NAMED_IAM]',
      'InsufficientCapabilitiesException',
    ],
    [
      () => update({ T: of('SQS::Queue') }),
      'Update of resource type is not permitted. The new template modifies resource type of the following resources: [T]',
    ],
    [
      () => update({ T: topic() }, { ResourceTypes: ['AWS::SQS::*'] }),
      'Resource type AWS::SNS::Topic is not allowed by parameter ResourceTypes [AWS::SQS::*]',
    ],
    [
      () => update({ T: topic({ DisplayName: { Ref: 'Gone' } }) }),
      'Template format error: Unresolved resource dependencies [Gone] in the Resources block of the template',
    ],
    [
      () => update({ T: topic({ DisplayName: null }) }),
      "[/Resources/T/Properties/DisplayName] 'null' values are not allowed in templates",
    ],
    [() => update({ X: of('No::Such') }), 'Template format error: Unrecognized resource types: [AWS::No::Such]'],
    [
      () => cfn.setStackPolicy({ StackName, StackPolicyBody: '{"Statement": 1}' }),
      'Error validating stack policy: Invalid stack policy',
    ],
    [
      () => cfn.setStackPolicy({ StackName, StackPolicyBody: '{}', StackPolicyURL: 'x' }),
      'You cannot specify both StackPolicyURL and StackPolicyBody',
    ],
    [() => create({ T: topic() }), 'Stack [app] already exists', 'AlreadyExistsException'],
    [() => create(undefined, { StackName: 'x', TemplateURL: '/etc/passwd' }), 'TemplateURL must be a supported URL.'],
    [() => cfn.listStackSets({}), 'Could not find operation ListStackSets for version 2010-05-15', 'InvalidAction'],
    [() => cfn.getTemplateSummary({ StackSetName: 'x' }), 'The parameter StackSetName is not supported'],
  ]
  for (const [send, message, name = 'ValidationError'] of refusals)
    await expect.soft(send()).rejects.toMatchObject({ name, message })
  expect((await cfn.describeStackEvents({ StackName })).StackEvents).toHaveLength(5)
})

test('an omitted parameter takes its default; outputs, tags and policies alone are updates', async () => {
  const { create, update, cfn } = await serve()
  const template = withParameters({
    P: { Type: 'String', Default: 'usual' },
    S: { Type: 'String', NoEcho: true, Default: 'hush' },
  })
  await create(template, given({ P: 'given <&>\r\n\u0001' }))
  expect((await cfn.describeStacks({})).Stacks[0].Parameters[0].ParameterValue).toBe('given <&>\r\n\ufffd')
  expect((await update(template)).Parameters.map(({ ParameterValue }) => ParameterValue)).toEqual(['usual', '****'])
  const withOutput = { ...template, Outputs: { S: { Value: { Ref: 'S' } } } }
  expect((await update(withOutput)).Outputs).toEqual([{ OutputKey: 'S', OutputValue: 'hush' }])
  expect((await update(withOutput, { Tags: [{ Key: 'k', Value: 'v' }] })).Tags).toHaveLength(1)
  expect(await update({ T: topic({ DisplayName: 'usual' }, { DeletionPolicy: 'Retain' }) })).toMatchObject({
    StackStatus: 'UPDATE_COMPLETE',
    Tags: [{ Key: 'k' }],
  })
  expect(JSON.stringify(await cfn.validateTemplate({ TemplateBody: JSON.stringify(template) }))).not.toContain('hush')
})

test('a client token makes a retry safe, and is stamped on the events', async () => {
  const { create, startCreate, update, events, cfn } = await serve()
  const { StackId } = await create({ T: topic() }, { ClientRequestToken: 'one' })
  expect(await startCreate({ T: topic() }, { ClientRequestToken: 'one' })).toBe(StackId)
  for (const _ of [1, 2]) await update({ T: topic({ DisplayName: 'x' }) }, { ClientRequestToken: 'two' })
  expect((await events()).map((event) => event.ClientRequestToken)).toEqual([
    ...Array(5).fill('one'),
    ...Array(5).fill('two'),
  ])
  await expect(cfn.deleteStack({ StackName, ClientRequestToken: 'two' })).rejects.toMatchObject({
    name: 'TokenAlreadyExistsException',
  })
})

test('a stack policy denies at the resource, can be overridden once, and shows in the plan', async () => {
  const { create, update, events, cfn, write, json } = await serve()
  const StackPolicyBody = policy(
    statement('Allow'),
    statement('Deny', { Action: ['Update:Replace', 'Update:Delete'], Resource: 'LogicalResourceId/Keep*' }),
  )
  await create({ Keeper: topic({ TopicName: 'a' }) }, { StackPolicyBody })
  expect((await update({ Keeper: topic({ TopicName: 'a', DisplayName: 'x' }) })).StackStatus).toBe('UPDATE_COMPLETE')
  for (const next of [{ Keeper: topic({ TopicName: 'b' }) }, { Other: topic() }]) {
    expect((await update(next)).StackStatus).toBe('UPDATE_ROLLBACK_COMPLETE')
    expect(
      (await events()).findLast((event) => event.ResourceStatus === 'UPDATE_FAILED').ResourceStatusReason,
    ).toContain('Action denied by stack policy')
    expect((await json('plan', write('t.json', { Resources: next }), '--stack', 'app')).blockers).toMatchObject([
      { kind: 'stack-policy', logicalId: 'Keeper' },
    ])
  }
  expect(
    (await update({ Keeper: topic({ TopicName: 'b' }) }, { StackPolicyDuringUpdateBody: policy(statement('Allow')) }))
      .StackStatus,
  ).toBe('UPDATE_COMPLETE')
  expect((await cfn.getStackPolicy({ StackName })).StackPolicyBody).toBe(StackPolicyBody)
  await json('protect', 'app', '--termination', 'on')
  await expect(cfn.deleteStack({ StackName })).rejects.toThrow('TerminationProtection is enabled')
})

test('an imported export can be neither changed nor deleted, nor exported twice', async () => {
  const { create, update, events, cfn, settled } = await serve()
  const exporter = (Value) => ({
    Resources: { T: topic() },
    Outputs: Value && { O: { Value, Export: { Name: 'shared' } } },
  })
  await create(exporter('1'))
  await create({ T: topic({ DisplayName: { 'Fn::ImportValue': 'shared' } }) }, { StackName: 'user' })
  expect([
    (await cfn.listExports({})).Exports[0].Value,
    (await cfn.listImports({ ExportName: 'shared' })).Imports,
  ]).toEqual(['1', ['user']])
  const lastRollback = async (name) =>
    (await events(name)).findLast((event) => event.ResourceStatus.endsWith('ROLLBACK_IN_PROGRESS')).ResourceStatusReason
  for (const [value, verb] of [
    ['2', 'updated'],
    [undefined, 'deleted'],
  ]) {
    await update(exporter(value))
    expect(await lastRollback()).toBe(`Export shared cannot be ${verb} as it is in use by user`)
  }
  await create(exporter('1'), { StackName: 'rival' })
  expect(await lastRollback('rival')).toContain('Export with name shared is already exported by stack app')
  await cfn.deleteStack({ StackName })
  expect(await settled(StackName)).toMatchObject({
    StackStatus: 'UPDATE_ROLLBACK_COMPLETE',
    StackStatusReason: 'Export shared cannot be deleted as it is in use by user',
  })
})

test('an SSM parameter is read again on each update, and a secure reference is never shown', async () => {
  const { create, update, events, storedBytes } = await serve()
  const source = (value) => ({
    P: stored('/size', value),
    S: of('SecretsManager::Secret', { Name: 'pw', SecretString: { Ref: 'Pw' } }),
  })
  const withSecret = (value) => [
    withParameters({ Pw: { Type: 'String', NoEcho: true } }, source(value)),
    { StackName: 'source', ...given({ Pw: 'hush-hush' }) },
  ]
  await create(...withSecret('small'))
  const Resources = {
    T: topic({ DisplayName: { Ref: 'P' } }),
    U: topic({ DisplayName: '{{resolve:ssm:/size}}-{{resolve:secretsmanager:pw}}' }),
  }
  await create(withParameters({ P: { Type: 'AWS::SSM::Parameter::Value<String>' } }, Resources), given({ P: '/size' }))
  await update(...withSecret('large'))
  const { Parameters } = await update(undefined, {
    UsePreviousTemplate: true,
    Parameters: [{ ParameterKey: 'P', UsePreviousValue: true }],
  })
  expect(Parameters).toEqual([{ ParameterKey: 'P', ParameterValue: '/size', ResolvedValue: 'large' }])
  const all = await events()
  expect(all.findLast((event) => event.LogicalResourceId === 'U').ResourceProperties).toBe(
    '{"DisplayName":"large-{{resolve:secretsmanager:pw}}"}',
  )
  const { Outputs } = await update({
    Resources: { V: topic({ DisplayName: '{{resolve:ssm:/size:1}}' }) },
    Outputs: { V: { Value: { 'Fn::GetAtt': 'V.DisplayName' } } },
  })
  expect(Outputs[0].OutputValue).toBe('small')
  expect(JSON.stringify(all) + storedBytes()).not.toContain('hush-hush')
})

test('wait conditions and creation policies wait for their signals', async () => {
  const { startCreate, update, startUpdate, cfn, settled, describe } = await serve()
  const Resources = {
    Handle: of('CloudFormation::WaitConditionHandle'),
    Wait: of('CloudFormation::WaitCondition', { Handle: { Ref: 'Handle' }, Timeout: 60, Count: 2 }),
    Host: of('EC2::Instance', { ImageId: 'ami-1' }, { CreationPolicy: { ResourceSignal: {} } }),
  }
  await startCreate({ Resources, Outputs: { Data: { Value: { 'Fn::GetAtt': 'Wait.Data' } } } })
  const url = await vi.waitFor(
    async () =>
      new URL(
        (await cfn.describeStackResource({ StackName, LogicalResourceId: 'Handle' })).StackResourceDetail
          .PhysicalResourceId,
      ),
    20_000,
  )
  const put = async (to, UniqueId) =>
    (await fetch(to, { method: 'PUT', body: JSON.stringify({ Status: 'SUCCESS', UniqueId, Data: 'up' }) })).status
  expect([await put(url, 'a'), await put(url, 'b'), await put(`${url}0`, 'c'), await put(url, 1)]).toEqual([
    200, 200, 404, 400,
  ])
  expect((await describe(StackName)).StackStatus).toBe('CREATE_IN_PROGRESS')
  await cfn.signalResource({ StackName, LogicalResourceId: 'Host', UniqueId: 'i', Status: 'SUCCESS' })
  expect((await settled(StackName)).Outputs[0].OutputValue).toBe('{"a":"up","b":"up"}')

  await startUpdate({ ...Resources, Gate: gate() })
  await cfn.signalResource({ StackName, LogicalResourceId: 'Gate', UniqueId: 'i', Status: 'FAILURE' })
  expect((await settled(StackName)).StackStatus).toBe('UPDATE_ROLLBACK_COMPLETE')
  expect(
    (
      await update({
        ...Resources,
        Wait: of('CloudFormation::WaitCondition', { Handle: { Ref: 'Handle' }, Timeout: 9 }),
      })
    ).StackStatus,
  ).toBe('UPDATE_ROLLBACK_COMPLETE')
})

test('long lists come in pages, with nothing lost or repeated', async () => {
  const { create, startCreate, cfn } = await serve()
  await create(Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`T${n}`, topic()])))
  const pages = await collect(paginateDescribeStackEvents({ client: cfn }, { StackName }))
  expect([pages.length, new Set(pages.flatMap((page) => page.StackEvents.map((event) => event.EventId))).size]).toEqual(
    [2, 602],
  )
  await Promise.all(Array.from({ length: 110 }, (_, n) => startCreate({ T: topic() }, { StackName: `s${n}` })))
  const names = (await collect(paginateListStacks({ client: cfn }, {}))).flatMap((page) =>
    page.StackSummaries.map((stack) => stack.StackName),
  )
  expect([names.length, new Set(names).size]).toEqual([111, 111])
})

test('of simultaneous creates or updates of one stack, exactly one is taken', async () => {
  const { startCreate, startUpdate, settled } = await serve()
  const outcomes = async (send) =>
    (await Promise.allSettled([1, 2, 3, 4].map(send)))
      .map(({ reason }) => reason?.name ?? 'taken')
      .sort((a, b) => Number(a === 'taken') - Number(b === 'taken'))
  expect(await outcomes(() => startCreate({ T: topic() }))).toEqual([
    ...Array(3).fill('AlreadyExistsException'),
    'taken',
  ])
  await settled(StackName)
  expect(await outcomes((n) => startUpdate({ [`Gate${n}`]: gate() }))).toEqual([
    ...Array(3).fill('ValidationError'),
    'taken',
  ])
})
