import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { mkdirSync } from 'node:fs'
import { Agent } from 'node:https'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { ApiError } from '../../src/api/cloudformation/errors.ts'
import { parseForm } from '../../src/api/cloudformation/query.ts'
import { project } from '../support/project.ts'
import { AWS_ENV, serve, topic } from '../support/server.ts'

const request = { StackName: 'app', TemplateBody: JSON.stringify({ Resources: { T: topic() } }) }

/** A client whose requests are changed before or after they are signed. */
function meddling(client, step, change) {
  const middleware = (next) => (args) => {
    change(args.request)
    return next(args)
  }
  client.middlewareStack.add(middleware, { step, priority: 'low' })
  return client
}

test('an unsigned, wrongly signed, altered, expired or oversized request is refused and changes nothing', async () => {
  const { client, cfn, url } = await serve()
  const swapName = (sent) => Object.assign(sent, { body: sent.body.replace('StackName=app', 'StackName=ppa') })
  const declareHash = (hash) => (sent) =>
    Object.assign(sent.headers, {
      'x-amz-content-sha256': hash ?? createHash('sha256').update(sent.body).digest('hex'),
    })
  const refused = [
    [meddling(client(), 'deserialize', (sent) => delete sent.headers.authorization), 'MissingAuthenticationToken'],
    [client({ credentials: { accessKeyId: 'test', secretAccessKey: 'wrong' } }), 'SignatureDoesNotMatch'],
    [client({ credentials: { accessKeyId: 'other', secretAccessKey: 'test' } }), 'InvalidClientTokenId'],
    [meddling(client(), 'deserialize', swapName), 'SignatureDoesNotMatch'],
    [meddling(meddling(client(), 'build', declareHash()), 'deserialize', swapName), 'SignatureDoesNotMatch'],
    [meddling(client(), 'build', declareHash('UNSIGNED-PAYLOAD')), 'SignatureDoesNotMatch'],
    [client({ systemClockOffset: -20 * 60_000 }), 'SignatureDoesNotMatch'],
    [client({ systemClockOffset: 20 * 60_000 }), 'SignatureDoesNotMatch'],
  ]
  for (const [sender, name] of refused)
    await expect.soft(sender.createStack(request)).rejects.toMatchObject({ name, $metadata: { httpStatusCode: 403 } })
  await expect(
    cfn.createStack({ ...request, TemplateBody: request.TemplateBody + 'x'.repeat(25 * 2 ** 20) }),
  ).rejects.toMatchObject({ $metadata: { httpStatusCode: 413 } })
  expect((await cfn.listStacks({})).StackSummaries).toEqual([])
  expect([new URL(url).hostname, (await fetch(`${url}/healthz`)).status]).toEqual(['127.0.0.1', 200])
})

test('an issued key works until it is revoked, and is not stored in clear', async () => {
  const { client, json, run, storedBytes } = await serve()
  const { accessKeyId, secretAccessKey } = await json('keys', 'issue', 'ci')
  const holder = client({ credentials: { accessKeyId, secretAccessKey } })
  await holder.createStack(request)
  expect(storedBytes() + JSON.stringify(await json('keys', 'list'))).not.toContain(secretAccessKey)
  await run('keys', 'revoke', accessKeyId)
  await expect(holder.listStacks({})).rejects.toMatchObject({ name: 'InvalidClientTokenId' })
})

test('Local types are refused unless a folder is allowed, and then stay inside it', async () => {
  const file = (Path) => ({ F: { Type: 'Local::File', Properties: { Path, Content: 'x' } } })
  await expect((await serve([])).create(file('f'))).rejects.toThrow('--allow-local')
  const scratch = project(AWS_ENV)
  mkdirSync(scratch.path('open'))
  const { create, update, read } = await serve(['--allow-local', 'open'], scratch)
  await create(file('f'))
  for (const path of ['../f', scratch.path('f')])
    expect((await update(file(path))).StackStatus).toBe('UPDATE_ROLLBACK_COMPLETE')
  expect([read('open/f'), read('f')]).toEqual(['x', undefined])
  scratch.write('open/child.json', { Resources: file('g') })
  await expect(
    update({ Child: { Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL: 'child.json' } } }),
  ).rejects.toThrow('not an S3 URL')
})

test('the relative paths of a stack that was made in another folder are not allowed either', async () => {
  const file = (Content) => ({ F: { Type: 'Local::File', Properties: { Path: 'f', Content } } })
  const scratch = project(AWS_ENV)
  mkdirSync(scratch.path('open'))
  await scratch.run('deploy', 'app', scratch.write('closed/template.json', { Resources: file('mine') }), '--yes')
  const { update, cfn, settled, read } = await serve(['--allow-local', 'open'], scratch)
  expect((await update(file('theirs'))).StackStatus).toBe('UPDATE_ROLLBACK_COMPLETE')
  await cfn.deleteStack({ StackName: 'app' })
  expect((await settled('app')).StackStatus).toBe('DELETE_FAILED')
  expect(read('closed/f')).toBe('mine')
})

test('it serves over TLS', async () => {
  const scratch = project(AWS_ENV)
  const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1']
  execFileSync(
    'openssl',
    ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', 'key.pem', '-out', 'cert.pem', ...subject],
    { cwd: scratch.folder, stdio: 'ignore' },
  )
  const { client, url } = await serve(['--tls-cert', 'cert.pem', '--tls-key', 'key.pem'], scratch)
  expect(url).toMatch(/^https:/)
  expect(
    (await client({ requestHandler: { httpsAgent: new Agent({ ca: scratch.read('cert.pem') }) } }).listStacks({}))
      .StackSummaries,
  ).toEqual([])
})

test('any form is either read or refused as a bad request', () => {
  const piece = fc.constantFrom('A', 'member', '1', '.', '=', '&', '__proto__', '%', '%ff', '+')
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 16 }), (pieces) => {
      try {
        expect(parseForm(pieces.join(''))).toBeInstanceOf(Map)
      } catch (error) {
        expect(error).toBeInstanceOf(ApiError)
      }
    }),
    { seed: 7, numRuns: 2000 },
  )
})
