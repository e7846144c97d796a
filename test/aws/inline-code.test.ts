import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { json } from 'node:stream/consumers'
import { promisify } from 'node:util'
import { unzipSync } from 'fflate'
import { expect, onTestFinished, test } from 'vitest'
import { zipInline } from '../../src/providers/aws/lambda/inline-code.ts'

test('inline Node.js code can answer a custom resource through cfn-response', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'anneal-inline-'))
  const server = createServer().listen(0, '127.0.0.1')
  onTestFinished(() => rm(folder, { recursive: true }).then(() => void server.close()))
  await once(server, 'listening')
  const event = { RequestId: 'r', ResponseURL: `http://127.0.0.1:${server.address().port}/answer?signed=1` }
  const source = `const response = require('cfn-response')
    response.send(${JSON.stringify(event)}, {}, response.SUCCESS, { Word: 'naïve' }, 'thing')`
  for (const [name, bytes] of Object.entries(unzipSync(zipInline(source, 'nodejs22.x')))) {
    await mkdir(dirname(join(folder, name)), { recursive: true })
    await writeFile(join(folder, name), bytes)
  }
  const run = promisify(execFile)(process.execPath, [join(folder, 'index.js')])
  const [request, response] = await once(server, 'request')
  expect([request.method, request.url]).toEqual(['PUT', '/answer?signed=1'])
  expect(await json(request)).toMatchObject({
    Status: 'SUCCESS',
    RequestId: 'r',
    PhysicalResourceId: 'thing',
    Data: { Word: 'naïve' },
  })
  response.writeHead(200, { connection: 'close' }).end()
  await run
})

test('inline Python is index.py, with cfnresponse only where it is used', () => {
  expect(Object.keys(unzipSync(zipInline('import cfnresponse', 'python3.12')))).toEqual(['index.py', 'cfnresponse.py'])
  expect(Object.keys(unzipSync(zipInline('pass', 'python3.12')))).toEqual(['index.py'])
})
