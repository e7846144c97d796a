import fc from 'fast-check'
import { dump } from 'js-yaml'
import { expect, test } from 'vitest'
import { InputError } from '../../src/index.ts'
import { policyObstacle, readStackPolicy } from '../../src/plan/stack-policy.ts'
import { fillDynamicReferences, hasMalformedReference } from '../../src/template/dynamic-references.ts'
import { parse } from '../../src/template/parse.ts'
import { matchesWildcard } from '../../src/template/pattern.ts'
import { toJson } from '../../src/template/tree.ts'
import { story } from '../support/stacks.ts'

const seeded = { seed: 7, numRuns: 300 }

const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 4 },
    fc.string({ unit: 'grapheme' }),
    fc.integer(),
    fc.boolean(),
    fc.array(tie('json'), { maxLength: 3 }),
    tie('map'),
  ),
  map: fc.dictionary(
    fc.string().filter((key) => key !== '<<'),
    tie('json'),
    { maxKeys: 3, noNullPrototype: true },
  ),
}))

test('JSON and YAML read back as they were written', () => {
  fc.assert(
    fc.property(json, (value) => {
      for (const text of [
        JSON.stringify([value]),
        JSON.stringify([value], null, '\t').replaceAll('\n', '\r\n'),
        dump([value], { noRefs: true }),
      ]) {
        expect(JSON.stringify(toJson(parse({ file: 'f', text })))).toBe(JSON.stringify([value]))
      }
    }),
    seeded,
  )
})

test('any text is either read or refused with a position', () => {
  const pieces = [
    'a',
    ': ',
    '\n',
    '  ',
    '- ',
    '[',
    ']',
    '{',
    '}',
    ',',
    '&x ',
    '*x',
    '!Ref ',
    '!!str ',
    '"',
    '<<',
    '? ',
    '|',
    '---\n',
    '#',
    '\t',
  ]
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 14 }), (parts) => {
      try {
        parse({ file: 'f', text: parts.join('') })
      } catch (error) {
        expect(error).toBeInstanceOf(InputError)
        expect(error.at.line).toBeGreaterThan(0)
      }
    }),
    { ...seeded, numRuns: 5000 },
  )
})

test('any expression is either planned or refused with a position', async () => {
  const { plan } = await story()
  const names = [
    'Ref',
    'Condition',
    ...[
      'Sub',
      'Join',
      'Select',
      'Split',
      'GetAtt',
      'If',
      'FindInMap',
      'Base64',
      'Cidr',
      'Length',
      'ToJsonString',
      'Equals',
      'Not',
      'And',
    ].map((name) => `Fn::${name}`),
  ]
  const texts = [
    'A',
    'A.Echo',
    'P',
    'C',
    'M',
    '',
    '${P}',
    '${',
    '${A.}',
    '${!x}',
    'AWS::NoValue',
    '{{resolve:',
    '{{resolve:ssm-secure:x}}',
    '10.0.0.0/8',
  ]
  const { expression } = fc.letrec((tie) => ({
    expression: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(...texts, 0, 1, true),
      fc.array(tie('expression'), { maxLength: 3 }),
      tie('call'),
      tie('call'),
    ),
    call: fc.tuple(fc.constantFrom(...names), tie('expression')).map(([name, argument]) => ({ [name]: argument })),
  }))
  await fc.assert(
    fc.asyncProperty(expression, async (Value) => {
      const template = {
        Transform: 'AWS::LanguageExtensions',
        Parameters: { P: { Type: 'String', Default: 'hush-hush', NoEcho: true } },
        Mappings: { M: { A: { P: 'x' } } },
        Conditions: { C: { 'Fn::Equals': [1, 1] } },
        Resources: { A: { Type: 'Fake::Thing' } },
        Outputs: { O: { Value } },
      }
      const outcome = await plan(template).catch((error) => error)
      if (outcome instanceof Error) expect(outcome.at?.line, outcome.stack).toBeGreaterThan(0)
      expect(outcome.message ?? JSON.stringify(outcome)).not.toContain('hush')
    }),
    { ...seeded, numRuns: 1000 },
  )
})

test('wildcards match as the equal regular expression does', () => {
  const over = (...letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 6 })
  fc.assert(
    fc.property(over('a', 'b', '*', '?'), over('a', 'b'), (pattern, text) => {
      expect(matchesWildcard(pattern, text)).toBe(
        new RegExp(`^${pattern.replaceAll('?', '.').replaceAll('*', '.*')}$`).test(text),
      )
    }),
    seeded,
  )
})

/** Texts made of pieces, each a pair of what is written and what it stands for. */
const pieced = (...pieces) =>
  fc
    .array(fc.constantFrom(...pieces.map((piece) => (Array.isArray(piece) ? piece : [piece, piece]))), { maxLength: 8 })
    .map((chosen) => [0, 1].map((side) => chosen.map((piece) => piece[side]).join('')))

test('Fn::Sub fills each variable once, and keeps all other text', async () => {
  const { deploy } = await story()
  const [P, V] = ['${V} $& \\1', '${!P}']
  const texts = fc.sample(
    pieced(['${P}', P], ['${ P }', P], ['${V}', V], ['${!P}', '${P}'], '$ ', '$&', '{P}', '}', '\\', '!', 'é\n'),
    seeded,
  )
  const { outputs } = await deploy({
    Parameters: { P: { Type: 'String', Default: P } },
    Resources: { A: { Type: 'Fake::Thing' } },
    Outputs: Object.fromEntries(texts.map(([text], n) => [`O${n}`, { Value: { 'Fn::Sub': [`<${text}`, { V }] } }])),
  })
  expect(outputs).toEqual(Object.fromEntries(texts.map(([, filled], n) => [`O${n}`, `<${filled}`])))
})

test('dynamic references are filled once, and a broken one is noticed', () => {
  const answers = { a: '{{resolve:ssm:b}}', 'b:1': '$&' }
  const texts = pieced(
    ['{{resolve:ssm:a}}', answers.a],
    ['{{resolve:ssm:b:1}}', '$&'],
    '{{resolve:ssm-secure:later}}',
    '{',
    '}',
    '{{ ',
    ' resolve:',
    'x',
  )
  const broken = fc.constantFrom('{{resolve:ssm:}}', '{{resolve:sms:a}}', '{{resolve:ssm:a} ', '{{resolve:ssm}}')
  fc.assert(
    fc.property(texts, broken, ([text, filled], fault) => {
      expect(fillDynamicReferences([text], (_, key) => answers[key])).toEqual([filled])
      expect([text, fault + text, text + fault].map((one) => hasMalformedReference(one))).toEqual([false, true, true])
    }),
    seeded,
  )
})

test('a stack policy is refused, or else each of its denials forbids something', () => {
  const odd = fc.constantFrom(null, [], {}, 1, true, '', [null], [['*']])
  const field = (...good) => fc.oneof({ arbitrary: fc.constantFrom(...good), weight: 3 }, odd)
  const denial = fc.record({
    Effect: field('Deny'),
    Principal: field('*'),
    Action: field('Update:*', ['Update:Replace']),
    Resource: field('*', ['LogicalResourceId/D?']),
    Condition: fc.record({ StringLike: fc.record({ ResourceType: field('AWS::*', ['AWS::RDS::*']) }) }),
  })
  const allowAll = { Effect: 'Allow', Principal: '*', Action: 'Update:*', Resource: '*' }
  const outcomes = fc.sample(denial, { ...seeded, numRuns: 2000 }).map((statement) => {
    try {
      const policy = readStackPolicy(JSON.stringify({ Statement: [allowAll, statement] }))
      return policyObstacle(policy, 'Update:Replace', 'Db', 'AWS::RDS::DBInstance')?.kind ?? JSON.stringify(statement)
    } catch (error) {
      return error.name
    }
  })
  expect(new Set(outcomes)).toEqual(new Set(['InputError', 'stack-policy']))
})
