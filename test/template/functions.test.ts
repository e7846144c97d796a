import { describe, expect, test } from 'vitest'
import { story } from '../support/stacks.ts'

const HEAD = `
Transform: AWS::LanguageExtensions
Parameters:
  Env: {Type: String, Default: prod}
  Names: {Type: CommaDelimitedList, Default: "a, b.c ,d"}
  Flag: {Type: String, Default: yes, AllowedValues: [yes, no]}
Mappings:
  Sizes: {prod: {Cpu: 4, Zones: [x, y]}, 012: {Cpu: old}}
Conditions:
  IsProd: !Equals [!Ref Env, prod]
  IsDev: !Not [!Condition IsProd]
  Both: !And [!Condition IsProd, !Condition IsDev]
  Either: {"Fn::Or": [{Condition: IsProd}, {Condition: IsDev}]}
  Flagged: !Equals [!Ref Flag, yes]
Resources:
  A: {Type: Fake::Thing, Properties: {Soft: echo}}
`

async function outputOf(expression) {
  const { deploy } = await story()
  return (await deploy(`${HEAD}Outputs:\n  Out:\n    Value: ${expression}\n`)).outputs.Out
}

describe('an expression comes to its value', () => {
  test.for([
    ['012345670123', '012345670123'],
    ['1.10', '1.10'],
    ['2012-10-17', '2012-10-17'],
    ['123456789012345678901', '123456789012345678901'],
    ['1e3', '1e3'],
    ['!Sub 1.10', '1.10'],
    ['!Join ["", [on, y]]', 'truey'],
    ['!Ref Names', ['a', 'b.c', 'd']],
    ['!Ref AWS::StackName', 'app'],
    ['!Ref A', 'A#0'],
    ['!GetAtt A.Echo', 'echo'],
    ['{"Fn::GetAtt": [A, Echo]}', 'echo'],
    ['!Sub "${Env}-${A.Echo}-${!Kept}-$x-${AWS::URLSuffix}"', 'prod-echo-${Kept}-$x-amazonaws.com'],
    ['!Sub ["${Env}/${X}", {Env: mine, X: !Ref A}]', 'mine/A#0'],
    ['!Join [",", [a, !Ref AWS::NoValue, 2]]', 'a,2'],
    ['!Select [1, !Split ["|", "a||c"]]', ''],
    ['!Select ["1", !FindInMap [Sizes, !Ref Env, Zones]]', 'y'],
    ['!FindInMap [Sizes, 012, Cpu]', 'old'],
    ['!FindInMap [Sizes, dev, Cpu, {DefaultValue: none}]', 'none'],
    ['!Base64 "héllo"', 'aMOpbGxv'],
    ['!Cidr [10.0.0.0/16, 2, 8]', ['10.0.0.0/24', '10.0.1.0/24']],
    ['!Cidr ["2001:db8:0:100::/56", 2, 64]', ['2001:db8:0:100::/64', '2001:db8:0:101::/64']],
    ['!If [Both, a, !If [Either, b, c]]', 'b'],
    ['!If [Flagged, set, unset]', 'set'],
    ['!If [IsDev, a, !Ref AWS::NoValue]', undefined],
    ['{"Fn::Length": !Ref Names}', 3],
    ['!ToJsonString {a: !Ref Env, b: [1, true]}', '{"a":"prod","b":[1,true]}'],
  ])('%s', async ([expression, value]) => {
    expect(await outputOf(expression)).toEqual(value)
  })
})

test('Fn::ForEach makes resources, conditions and outputs, and follows its parameter', async () => {
  const { deploy, cloud } = await story()
  const template = `
Transform: AWS::LanguageExtensions
Parameters:
  Hosts: {Type: CommaDelimitedList}
Conditions:
  Fn::ForEach::C: [H, !Ref Hosts, {"Is&{H}": !Not [!Equals [!Ref H, skip]]}]
Resources:
  Fn::ForEach::Hosts:
    - H
    - !Ref Hosts
    - Fn::ForEach::Sides:
        - S
        - [In, Out]
        - "&{H}\${S}":
            Type: Fake::Thing
            Condition: Is&{H}
            Properties: {Soft: !Sub "\${H} \${S} \${AWS::StackName}", Hard: !Ref S}
Outputs:
  Fn::ForEach::O: [H, [ab], {"Of\${H}": {Value: !GetAtt [!Sub "\${H}In", Echo]}}]
`
  const { outputs } = await deploy(template, { parameters: { Hosts: 'a.b,skip' } })
  expect(outputs).toEqual({ Ofab: 'a.b In app' })
  expect([...cloud.objects.values()]).toEqual([
    { Soft: 'a.b In app', Hard: 'In' },
    { Soft: 'a.b Out app', Hard: 'Out' },
  ])
  await deploy(template, { parameters: { Hosts: 'a.b,c' } })
  expect(cloud.objects.size).toBe(4)
})

test('anchors, merge keys and a snippet included from a file are written out', async () => {
  const { deploy, cloud, write } = await story()
  write('snippet.yaml', 'Hard: included\n')
  await deploy(`
Resources:
  A: &base
    Type: Fake::Thing
    Properties: &props {Soft: one, Key: k}
  B:
    <<: *base
    Properties:
      <<: *props
      Soft: two
      Fn::Transform: {Name: AWS::Include, Parameters: {Location: snippet.yaml}}
`)
  expect([...cloud.objects.values()]).toEqual([
    { Soft: 'one', Key: 'k' },
    { Soft: 'two', Key: 'k', Hard: 'included' },
  ])
})

test('names that JavaScript objects have are names like any other', async () => {
  const { deploy } = await story()
  const template = `
Parameters: {constructor: {Type: String, Default: a}}
Mappings: {M: {__proto__: {toString: b}}}
Resources: {toString: {Type: Fake::Thing, Properties: {Soft: !FindInMap [M, __proto__, toString]}}}
Outputs: {valueOf: {Value: !Sub "\${constructor}\${toString.Echo}"}}`
  expect((await deploy(template)).outputs).toEqual({ valueOf: 'ab' })
})

describe('parameters', () => {
  const withParameter = (declaration, rules = '') =>
    `Parameters:\n  P: ${declaration}\n${rules}Resources:\n  A: {Type: Fake::Thing}\n`

  test.for([
    ['{Type: Number}', '1.5', 'abc', 'must be a number'],
    ['{Type: Number, MinValue: 2, MaxValue: 3}', '3', '4', 'not greater than 3'],
    ['{Type: List<Number>}', '1, 2', '1,x', 'must be a number'],
    ['{Type: String, MinLength: 2}', 'ab', 'a', 'at least 2 characters'],
    ['{Type: String, AllowedValues: [a, 1.10]}', '1.10', '1.1', 'must be one of a, 1.10'],
    [
      "{Type: String, AllowedPattern: '(?i)[\\p{Alpha}\\_-]+|x', ConstraintDescription: letters}",
      'A_b',
      'x1',
      'must match pattern',
    ],
    ['{Type: CommaDelimitedList, AllowedValues: [a, b]}', 'b,a', 'a,c', 'must be one of'],
  ])('%s takes %s and refuses %s', async ([declaration, good, bad, message]) => {
    const { plan } = await story()
    await plan(withParameter(declaration), { parameters: { P: good } })
    await expect(plan(withParameter(declaration), { parameters: { P: bad } })).rejects.toThrow(
      new RegExp(`^app.yaml:2:3: parameter P .*${message}`),
    )
  })

  test('a rule refuses the values that break it', async () => {
    const { plan } = await story()
    const rules =
      'Rules:\n  Small:\n    RuleCondition: !Not [!Equals [!Ref P, any]]\n    Assertions:\n      - Assert: !Contains [[s, m], !Ref P]\n        AssertDescription: too big\n'
    for (const P of ['s', 'any']) await plan(withParameter('{Type: String}', rules), { parameters: { P } })
    await expect(plan(withParameter('{Type: String}', rules), { parameters: { P: 'xl' } })).rejects.toThrow(
      'app.yaml:7:9: the parameters break the rule Small: too big',
    )
  })
})
