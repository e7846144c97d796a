import { describe, expect, test } from 'vitest'
import { between, bucket, nested, pointer, queue, summary, table } from './templates.ts'

const text = (Default) => ({ Type: 'String', Default })
const is = (name, value) => ({ 'Fn::Equals': [{ Ref: name }, value] })

describe('what is not known', () => {
  const template = {
    Parameters: { Open: text(), Guessed: text('a'), Password: { ...text('hunter2secret'), NoEcho: true } },
    Conditions: { On: is('Open', 'yes') },
    Resources: {
      Named: queue({ QueueName: { 'Fn::Sub': '${AWS::StackName}-${Open}-${Guessed}' } }, { Condition: 'On' }),
      Imported: pointer({ 'Fn::ImportValue': 'network' }),
      Dynamic: pointer('{{resolve:ssm:/a}} {{resolve:secretsmanager:b}}'),
      Secret: pointer({ Ref: 'Password' }),
      Remote: nested('https://bucket.s3.amazonaws.com/child.yaml'),
      Own: { Type: 'Acme::Widget::Thing', Properties: { Of: { 'Fn::GetAtt': ['Remote', 'Outputs.Id'] } } },
    },
  }

  test('equals itself', async () => {
    expect(await between(template, template)).toMatchObject({ changes: [], blockers: [], verdict: 'No changes.' })
  })

  test('an unknown type may be replaced, and the plan says what it cannot see', async () => {
    const edited = structuredClone(template)
    edited.Resources.Own.Properties.Size = 2
    const plan = await between(template, edited)
    expect(summary(plan)).toEqual(['Own replacement?'])
    expect(plan.notes.join()).toMatch(/does not know Acme::Widget::Thing.*template of Remote is not a local file/)
  })

  test('a secret default never shows', async () => {
    const edited = structuredClone(template)
    edited.Parameters.Password.Default = 'correcthorse'
    const plan = await between(template, edited)
    expect(summary(plan)).toEqual(['Secret no-interruption'])
    expect(JSON.stringify(plan)).not.toMatch(/hunter2|correcthorse/)
  })

  test("SAM's Globals reach the functions", async () => {
    const sam = (Timeout) => ({
      Transform: 'AWS::Serverless-2016-10-31',
      Globals: { Function: { Timeout } },
      Resources: { Fn: { Type: 'AWS::Serverless::Function' }, Role: pointer({ Ref: 'FnRole' }) },
    })
    expect(summary(await between(sam(3), sam(3)))).toEqual([])
    expect(summary(await between(sam(3), sam(9)))).toEqual(['Fn replacement?'])
  })
})

describe('parameters', () => {
  const named = (Default) => ({
    Parameters: { Name: text(Default) },
    Resources: { Q: queue({ QueueName: { Ref: 'Name' } }), P: pointer({ 'Fn::GetAtt': ['Q', 'Arn'] }) },
  })

  test('each side has its own default, unless a value is given or one side has none', async () => {
    expect(summary(await between(named('a'), named('b')))).toEqual(['Q replacement', 'P no-interruption'])
    expect(summary(await between(named('a'), named('b'), { parameters: { Name: 'c' } }))).toEqual([])
    expect(summary(await between(named(), named('b')))).toEqual([])
    await expect(between(named(), named(), { parameters: { Nam: 'c' } })).rejects.toThrow(/Did you mean Name/)
  })

  test('what happens only away from the defaults is possible, and names the parameter', async () => {
    const optional = (key, name) => ({
      Parameters: { Store: text('no') },
      Conditions: { HasStore: is('Store', 'yes') },
      Resources: { Q: queue(), T: { ...table(key, { TableName: name }), Condition: 'HasStore' } },
    })
    const plan = await between(optional('a', 'fixed'), optional('b', 'fixed'))
    expect(summary(plan)).toEqual(['T replacement?'])
    expect(plan.changes[0].causes[0].condition).toMatch(/Store is not at its default.*HasStore is true/)
    expect(plan.verdict).toMatch(/^Possible data loss in T/)
    expect(plan.blockers).toEqual([])

    const given = await between(optional('a', 'fixed'), optional('b', 'fixed'), { parameters: { Store: 'yes' } })
    expect(given.blockers).toMatchObject([{ kind: 'custom-name', logicalId: 'T' }])
  })

  test('a graver effect away from the defaults leads', async () => {
    const before = { Resources: { Q: queue({ QueueName: 'a', DelaySeconds: 1 }) } }
    const after = {
      Parameters: { Name: text('a') },
      Resources: { Q: queue({ QueueName: { Ref: 'Name' }, DelaySeconds: 2 }) },
    }
    const plan = await between(before, after)
    expect(summary(plan)).toEqual(['Q replacement?'])
    expect(plan.changes[0].causes.map(({ path }) => path)).toEqual(['QueueName', 'DelaySeconds'])
  })

  test('defaults that make the template invalid are left out', async () => {
    const strict = (delay) => ({
      Parameters: { Name: { ...text(''), MinLength: 1 } },
      Resources: { Q: queue({ QueueName: { Ref: 'Name' }, DelaySeconds: delay }) },
    })
    const plan = await between(strict(1), strict(2))
    expect(summary(plan)).toEqual(['Q no-interruption'])
    expect(plan.notes.join()).toContain('The defaults do not make a valid stack')
  })
})

describe('a condition that cannot be decided', () => {
  const under = (condition, type = bucket()) => ({
    Parameters: { A: text(), B: text() },
    Conditions: { A: is('A', '1'), B: is('B', '1'), ...(condition && { C: condition }) },
    Resources: { Q: queue(), R: { ...type, Condition: condition && 'C' } },
  })
  const [a, b] = [{ Condition: 'A' }, { Condition: 'B' }]
  const not = (test) => ({ 'Fn::Not': [test] })

  test.each([
    ['gained', undefined, a, ['R remove?']],
    ['lost', a, undefined, ['R add?']],
    ['narrowed', a, { 'Fn::And': [a, b] }, ['R remove?']],
    ['widened', a, { 'Fn::Or': [b, a] }, ['R add?']],
    ['rewritten', { 'Fn::And': [a, b] }, not({ 'Fn::Or': [not(b), not(a)] }), []],
    ['swapped', a, b, ['R remove?']],
  ])('%s', async (_, before, after, expected) => {
    const plan = await between(under(before), under(after))
    expect(summary(plan)).toEqual(expected)
    expect(plan.changes.some(({ dataLoss }) => dataLoss)).toBe(expected[0] === 'R remove?')
  })

  test('makes a removal uncertain, and a blocker a note', async () => {
    const removed = await between(under(a), { Resources: { Q: queue() } })
    expect(removed.changes).toMatchObject([{ certain: false, causes: [{ condition: 'only if C was true' }] }])
    const retyped = await between(under(a), under(a, queue()))
    expect(retyped.blockers).toEqual([])
    expect(retyped.notes.join()).toContain('R blocks the update (type-change) only if C is true')
  })
})

describe('a mapping whose key is not known', () => {
  const mapped = (names) => ({
    Mappings: { M: Object.fromEntries(Object.entries(names).map(([region, Name]) => [region, { Name }])) },
    Resources: { Q: queue({ QueueName: { 'Fn::FindInMap': ['M', { Ref: 'AWS::Region' }, 'Name'] } }) },
  })
  const before = mapped({ east: 'a', west: 'b' })

  test('changes for the keys whose entries do', async () => {
    expect(summary(await between(before, mapped({ east: 'a', west: 'b', north: 'c' })))).toEqual([])
    expect(summary(await between(before, mapped({ east: 'x', west: 'y' })))).toEqual(['Q replacement'])
    const { changes } = await between(before, mapped({ east: 'a', west: 'y' }))
    expect(changes[0].causes).toMatchObject([
      { before: { west: 'b' }, after: { west: 'y' }, condition: 'only if AWS::Region is west' },
    ])
  })
})

test('a rename is offered as a move, and a move keeps the resource', async () => {
  const [before, after] = ['Old', 'New'].map((id) => ({ Resources: { [id]: bucket(), P: pointer({ Ref: id }) } }))
  expect((await between(before, after)).renames).toEqual([{ from: 'Old', to: 'New' }])
  expect(summary(await between(before, after, { moves: { Old: 'New' } }))).toEqual(['New move'])
})

test.each([
  [{}, true],
  [{ DBClusterIdentifier: 'cluster' }, false],
  [{ SourceDBInstanceIdentifier: 'primary' }, false],
])('removing a database with %j loses data: %s', async (props, dataLoss) => {
  const Db = { Type: 'AWS::RDS::DBInstance', Properties: props, DeletionPolicy: 'Delete' }
  const plan = await between({ Resources: { Q: queue(), Db } }, { Resources: { Q: queue() } })
  expect(plan.changes).toMatchObject([{ action: 'remove', dataLoss }])
})
