import { expect, test } from 'vitest'
import { planOffline } from '../../src/offline.ts'

async function valueOf(expression, { version = '2021-04-16', more = '', parameters = {} } = {}) {
  const before = `heat_template_version: ${version}\n${more}\n`
  const template = { file: 'app.yaml', text: `${before}outputs:\n  it:\n    value: ${expression}\n` }
  return (await planOffline({ template, from: { text: before }, parameters })).outputs[0].after
}

test.for([
  [
    '[0x10, 010, 0b11, 1_000, 1:30, 1.50, -2, 1e3, "010", 2001-02-03, yes]',
    [16, 8, 3, 1000, 90, 1.5, -2, '1e3', '010', '2001-02-03', true],
  ],
  [
    '{str_replace: {template: "$a $ab $f $t", params: {$a: $ab, $ab: {k: [1]}, $f: 1.0, $t: true}}}',
    '$ab {"k": [1]} 1.0 True',
  ],
  ['{list_join: [", ", [a, null], null, [{b: 1}]]}', 'a, , {"b": 1}'],
  ['{str_split: [",", "a,b,c", 1]}', 'b'],
  ['{digest: [md5, abc]}', '900150983cd24fb0d6963f7d28e17f72'],
  [
    '{repeat: {for_each: {<x>: [a, b], <y>: [1, 2]}, template: {k<x>: <x><y>}}}',
    [{ ka: 'a1' }, { ka: 'a2' }, { kb: 'b1' }, { kb: 'b2' }],
  ],
  ['{repeat: {for_each: {<x>: [a, b], <y>: [1, 2]}, template: <x><y>, permutations: false}}', ['a1', 'b2']],
  ['{map_merge: [{a: 1, b: 1}, null, {b: 2}]}', { a: 1, b: 2 }],
  ['{map_replace: [{a: x, b: z}, {keys: {a: c}, values: {z: w}}]}', { c: 'x', b: 'w' }],
  ['{list_concat: [[1], null, [1, [2]]]}', [1, 1, [2]]],
  ['{list_concat_unique: [[1, "1"], [1, 2]]}', [1, '1', 2]],
  ['{filter: [[1], [1, "1", 2]]}', ['1', 2]],
  ['{contains: [2, [1, 2]]}', true],
  [
    '{make_url: {scheme: http, username: a@b, host: "::1", port: 80, path: a b, query: {q: x y}, fragment: f}}',
    'http://a%40b@[::1]:80/a%20b?q=x+y#f',
  ],
  ['{if: [{equals: [1, "1"]}, same, different]}', 'different'],
  ['[a, {if: [{not: {or: [false, true]}}, b]}]', ['a']],
  [
    `{yaql: {expression: "$.data.where($.n > 1 and not $.off).select($.n * 2).orderByDescending($)", data: [{n: 1}, {n: 2, off: false}, {n: 3, off: false}]}}`.replaceAll(
      'off',
      'shut',
    ),
    [6, 4],
  ],
  [`{yaql: {expression: "max($.data.a) + len($.data.get('b', [1]))", data: {a: [1, 5]}}}`, 6],
])('%s', async ([expression, expected]) => {
  expect(await valueOf(expression)).toEqual(expected)
})

test('each version has its own functions', async () => {
  const old = { version: '2013-05-23' }
  expect(await valueOf('{"Fn::Select": [1, {"Fn::Split": [",", {"Fn::Replace": [{x: b}, "a,x"]}]}]}', old)).toBe('b')
  expect(await valueOf('{"Fn::MemberListToMap": [N, V, [.member.0.N=k, .member.0.V=v]]}', old)).toEqual({ k: 'v' })
  expect(await valueOf('{digest: [md5, a]}', old)).toEqual({ digest: ['md5', 'a'] })
  await expect(valueOf('{Ref: x}', { version: 'rocky' })).rejects.toThrow('Ref is not part of HOT 2018-08-31')
})

test.for([
  ['{str_replace_strict: {template: a, params: {b: c}}}', 'finds no b'],
  ['{str_replace_vstrict: {template: a, params: {a: ""}}}', 'empty value for a'],
  ['{map_replace: [{a: 1, b: 2}, {keys: {a: b}}]}', 'two entries the key b'],
  ['{yaql: {expression: "$.data.groupBy($)"}}', 'groupBy() is not supported'],
  ['{get_param: ghost}', 'there is no parameter ghost'],
  [
    `{repeat: {for_each: {${['a', 'b', 'c', 'd'].map((key) => `${key}: [${Array(50).fill(0).join()}]`).join()}}, template: x}}`,
    'past the limit',
  ],
])('%s is refused at its line', async ([expression, cause]) => {
  const error = await valueOf(expression).catch((thrown) => thrown)
  expect(error.message).toMatch(/^app\.yaml:5:/)
  expect(error.message).toContain(cause)
})

test.for([
  ['number', '', '0.5', 0.5, 'half'],
  ['boolean', '', 'On', true, 'perhaps'],
  ['json', '', '{"a": [1]}', { a: [1] }, '{a'],
  ['comma_delimited_list', 'allowed_values: [a, b]', 'a,b', ['a', 'b'], 'a,c'],
  ['string', 'length: {min: 2}', 'ab', 'ab', 'a'],
  ['string', 'allowed_pattern: "[a-z]+"', 'ab', 'ab', 'ab1'],
  ['number', 'range: {min: 1, max: 3}', '3', 3, '4'],
  ['number', 'modulo: {step: 2, offset: 1}', '7', 7, '8'],
  ['string', 'custom_constraint: net_cidr', '10.0.0.0/8', '10.0.0.0/8', '10.0.0.0/33'],
])('a %s parameter {%s}', async ([type, constraint, given, expected, wrong]) => {
  const more = `parameters: {p: {type: ${type as string}, constraints: [{${constraint as string}}]}}`
  expect(await valueOf('{get_param: p}', { more, parameters: { p: given } })).toEqual(expected)
  await expect(valueOf('{get_param: p}', { more, parameters: { p: wrong } })).rejects.toThrow('parameter p must')
})

test('a bracket or a quoted text may go on at any indentation, and later lines keep their numbers', async () => {
  expect(await valueOf('[\n"a\nb",\n    ]')).toEqual(['a b'])
  await expect(valueOf('[\n1,\n{get_param: ghost}]')).rejects.toThrow(/^app\.yaml:7:/)
})

test('groups that multiply past the limit are refused', async () => {
  const group = (member) => `{type: OS::Heat::ResourceGroup, properties: {count: 20000, resource_def: ${member}}}`
  const more = `resources: {all: ${group(group('{type: OS::Heat::None}'))}}`
  await expect(valueOf('1', { more })).rejects.toThrow(/:2:1: nesting goes past the limit of 50000 resources/)
})
