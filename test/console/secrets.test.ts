import { expect, test } from 'vitest'
import { localConsole, openConsole } from './support.ts'

const template = (declaration, above = '') => `${above}
Parameters:
  Password:
    Type: String
${declaration.replace(/^/gm, '    ')}
Resources:
  Note: { Type: Local::File, Properties: { Path: note, Content: !Sub 'is \${Password}' } }
Outputs:
  Leak: { Value: !Ref Password }
`

async function readEverything({ ask, plan }) {
  const { history } = (await ask('stacks/app')).body
  const paths = history.flatMap(({ version, operationId }) => [`versions/${version}`, `operations/${operationId}`])
  for (const path of ['drift', ...paths]) expect((await ask(`stacks/app/${path}`)).status).toBe(200)
  expect((await ask('parameters', { stack: 'app' })).status).toBe(200)
  expect((await plan()).status).toBe(200)
}

test.for([
  ['plain', 'Default: tulip-meadow'],
  ['escaped', 'Default: "tulip\\x2dmeadow"'],
  ['quoted', "Default: 'tulip''meadow'"],
  ['folded', 'Default: >\n  tulip\n  meadow'],
  ['wrapped', 'Default: tulip\n  meadow'],
  ['literal', 'Default: |\n  tulip\n  meadow'],
  ['aliased', 'Default: *word', 'Metadata: { Word: &word tulip-meadow }'],
  ['repeated in a comment', 'Default: tulip-meadow', '# It is tulip-meadow'],
  ['among allowed values', 'Default: tulip-one\nAllowedValues: [tulip-one, meadow-two]'],
])('a NoEcho default that is %s reaches no answer', async ([, declaration, above]) => {
  const server = await localConsole()
  await server.deploy(template(`NoEcho: true\n${declaration}`, above))
  expect(server.read('note')).toContain('tulip')
  await readEverything(server)
  expect(server.answers.join()).not.toMatch(/tulip|meadow/)
  expect((await server.ask('stacks/app/versions/1')).body).toMatchObject({
    isMasked: true,
    template: expect.stringContaining('Note: { Type: Local::File'),
  })
})

test('given values, unused defaults and drifted values stay hidden in every version', async () => {
  const server = await localConsole()
  await server.deploy(template('NoEcho: true\nDefault: tulip-unused'), { parameters: { Password: 'tulip-first' } })
  await server.deploy(template('NoEcho: true'), { parameters: { Password: 'tulip-second' } })
  await server.deploy(template('NoEcho: true', 'Description: the value is kept'))
  expect(server.read('note')).toBe('is tulip-second')
  server.write('note', 'is tulip-by-hand')
  await readEverything(server)
  expect(server.answers.join()).not.toContain('tulip')
})

test('a default is hidden in the versions from before it was marked', async () => {
  const { deploy, ask } = await localConsole()
  await deploy(template('Default: tulip-meadow'))
  await deploy(template('NoEcho: true\nDefault: tulip-meadow'))
  const { body } = await ask('stacks/app/versions/1')
  expect(body.parameters).toEqual({ Password: '****' })
  expect(body.template).not.toContain('tulip')
})

test("Heat's hidden defaults are masked too", async () => {
  const server = await openConsole()
  await server.deploy(`heat_template_version: 2018-08-31
parameters:
  word: { type: string, hidden: true, default: tulip-word }
  map: { type: json, hidden: true, default: { key: [tulip-inner] } }
resources:
  value: { type: OS::Heat::Value, properties: { value: { get_param: word } } }`)
  await readEverything(server)
  expect(server.answers.join()).not.toContain('tulip')
})

test('a masked template that is pasted back is refused', async () => {
  const { deploy, ask, plan } = await localConsole()
  await deploy(template('NoEcho: true\nDefault: "tulip-meadow"'))
  const { body } = await plan((await ask('stacks/app/versions/1')).body.template)
  expect(body.message).toContain('the default of Password is the mask')
})

test('a nested stack is reviewed and updated from its stored files, and its secret is masked in the parent', async () => {
  const server = await localConsole()
  server.write(
    'inner.yaml',
    template('NoEcho: true')
      .replace('Parameters:', 'Parameters:\n  Text: { Type: String }')
      .replace('is $', '${Text} $'),
  )
  const Parameters = { Password: 'tulip-meadow', Text: { Ref: 'Text' } }
  const outer = server.write('outer.json', {
    Parameters: { Text: { Type: 'String', Default: 'one' } },
    Resources: { Child: { Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL: 'inner.yaml', Parameters } } },
  })
  await server.run('deploy', 'app', outer, '--yes')
  const { steps } = await server.deploy(undefined, { parameters: { Text: 'two' } })
  expect(steps.map(({ logicalId }) => logicalId)).toContain('Child/Note')
  expect(server.read('note')).toBe('two tulip-meadow')
  await readEverything(server)
  expect(server.answers.filter((answer) => answer.includes('tulip'))).toEqual([])
})
