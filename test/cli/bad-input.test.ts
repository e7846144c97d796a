import { describe, expect, test } from 'vitest'
import { project } from '../support/project.ts'

const FILE = '{Type: Local::File, Properties: {Path: f}}'
const withContent = (content) =>
  `Resources:\n  A:\n    Type: Local::File\n    Properties:\n      Path: f\n      Content: ${content}\n`
const laughs = Array.from(
  { length: 12 },
  (_, n) => `  a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`).join(', ')}]`,
).join('\n')
const loops = ['A', 'B', 'C', 'D'].reduce(
  (body, name) =>
    `{"Fn::ForEach::${name}": [${name}, [${Array.from({ length: 99 }, (_, n) => `x${n}`).join()}], ${body}]}`,
  `{"R\${A}\${B}\${C}\${D}": ${FILE}}`,
)

describe('a bad template exits with 2, says where and why, and changes nothing', () => {
  test.for([
    ['bad YAML', 'Resources:\n  A:\n    Type: x\n   Bad: y\n', /:4:\d+: not valid YAML/],
    ['bad JSON', '{\n"Resources": {\n"A": {"Type": "x"}\n', /:\d+:\d+: not valid JSON/],
    ['a code fence', `\`\`\`yaml\nResources:\n  A: ${FILE}\n\`\`\`\n`, /:1:1: this line is a Markdown code fence/],
    ['a no-break space', `Description:\u00a0x\nResources:\n  A: ${FILE}\n`, /:1:1: this line has a no-break space/],
    ['an empty file', '# nothing\n', /:1:1: the template is empty/],
    ['a duplicate id', `Resources:\n  A: ${FILE}\n  A: ${FILE}\n`, /:3:3: duplicate key A, first given on line 2/],
    [
      'a cycle',
      'Resources:\n  A: {Type: Local::File, Properties: {Path: !Ref B}}\n  B: {Type: Local::File, DependsOn: A}\n',
      /:2:3: .*cycle: A -> B -> A/,
    ],
    [
      'an unknown reference',
      withContent('!Sub "${Ab}"'),
      /:6:7: there is no resource or parameter Ab. Did you mean A\?/,
    ],
    [
      'an unknown attribute',
      `${withContent('x')}Outputs:\n  O: {Value: !GetAtt A.Sha265}\n`,
      /:8:7: .*no attribute Sha265. Did you mean Sha256\?/,
    ],
    ['an unknown function', withContent('!Sbu x'), /:6:7: there is no function Fn::Sbu. Did you mean Fn::Sub\?/],
    ['a misspelt section', `Resources:\n  A: ${FILE}\nOuputs: {}\n`, /:3:1: .*Did you mean Outputs\?/],
    ['a value left out', withContent(''), /:6:7: .*Content has no value/],
    [
      'a missing parameter',
      `Parameters:\n  P: {Type: String}\nResources:\n  A: ${FILE}\n`,
      /:2:3: no value was given for parameter P/,
    ],
    [
      'a transform that cannot run',
      `Transform: AWS::Serverless-2016-10-31\nResources:\n  A: ${FILE}\n`,
      /:1:1: anneal cannot run the transform/,
    ],
    [
      'a rule that needs the account',
      `Rules:\n  R: {Assertions: [{Assert: !Contains [!RefAll AWS::EC2::VPC::Id, x]}]}\nResources:\n  A: ${FILE}\n`,
      /:2:\d+: .*Fn::RefAll is not supported/,
    ],
    ['UTF-16', Buffer.from(`\ufeffResources:\n  A: ${FILE}\n`, 'utf16le'), /:1:1: the file is not UTF-8/],
    ['too many bytes', `# ${'x'.repeat(16 * 2 ** 20)}`, /:1:1: .*limit of 16 MB/],
    [
      'too many resources',
      `Resources:\n${Array.from({ length: 20_001 }, (_, n) => `  R${n}: ${FILE}\n`).join('')}`,
      /:1:1: .*limit of 20000/,
    ],
    ['too many values', withContent(`[${'a,'.repeat(8_000_000)}a]`), /:1:1: .*limit of a million values/],
    ['too deep a value', withContent(`${'['.repeat(102)}${']'.repeat(102)}`), /:6:\d+: .*more than 100 levels/],
    ['far too deep a value', withContent('['.repeat(100_000)), /:6:\d+: .*more than 100 levels/],
    [
      'aliases that multiply',
      `Metadata:\n  a0: &a0 x\n${laughs}\nResources:\n  A: ${FILE}\n`,
      /:\d+:\d+: aliases expand past the limit/,
    ],
    [
      'loops that multiply',
      `Transform: AWS::LanguageExtensions\nResources: ${loops}\n`,
      /:2:\d+: loops expand past the limit/,
    ],
  ])('%s', async ([, text, message]) => {
    const { write, start, json, read } = project()
    write('t.yaml', text)
    const { code, stdout, stderr } = await start(['deploy', 's', 't.yaml', '--yes'], {
      env: { NODE_OPTIONS: '--max-old-space-size=256' },
    }).ended
    expect(stderr).toMatch(new RegExp(`^anneal: t.yaml${message.source}.*\n$`))
    expect([code, stdout, await json('list'), read('f')]).toEqual([2, '', [], undefined])
  })
})

test('nested stacks that multiply are refused in little memory', async () => {
  const { write, start } = project()
  for (let level = 0; level < 8; level++) {
    const child = { Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL: `${level + 1}.json` } }
    write(`${level}.json`, { Resources: Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`S${n}`, child])) })
  }
  const env = { NODE_OPTIONS: '--max-old-space-size=256' }
  const { code, stderr } = await start(['deploy', 's', '0.json', '--target', 'sandbox'], { env }).ended
  expect([code, stderr]).toEqual([2, expect.stringContaining('past the limit of 50000 resources')])
})

test.for([
  [['deploy', 's'], 'missing required argument'],
  [['deploy', 's', 'absent.yaml'], 'no such file'],
  [['deploy', 's', 't.yaml', '-p', 'hunter2'], '-p takes Key=Value\n'],
  [['deploy', 's', 't.yaml', '-p', 'Q=1'], 'has no parameter Q'],
  [['deploy', 'a b', 't.yaml'], 'stack name'],
  [['deploy', 's', 't.yaml', '--plugin', 'absent.mjs'], 'cannot load the plugin'],
  [['plan', 't.yaml'], '--stack'],
  [['list', '--format', 'xml'], 'Allowed choices'],
])('bad usage exits with 2: %j', async ([args, message]) => {
  const { write, run } = project()
  write('t.yaml', withContent('x'))
  expect(await run(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) })
})
