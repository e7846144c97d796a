import { once } from 'node:events'
import { copyFileSync, rmSync } from 'node:fs'
import { createServer } from 'node:http'
import { pathToFileURL } from 'node:url'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { file, localConsole, openConsole, step, withSteps } from '../../console/support.ts'
import { freePort, project } from '../../support/project.ts'
import { of } from '../../support/server.ts'
import { launchBrowser } from './browser.ts'

const MARKUP = '<img src=x onerror="document.title=1"></script><b id="planted">'

let browser
beforeAll(async () => {
  browser = await launchBrowser()
})
afterAll(() => browser?.close())

/** The test fails if the page throws, breaks its content policy or loads anything from elsewhere. */
async function visit(url, options) {
  const page = await browser.newPage(options)
  const faults = []
  page.setDefaultTimeout(20_000)
  page.on('pageerror', (error) => faults.push(error.message))
  page.on('console', (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()))
  page.on('request', (sent) => {
    if (!['blob:', url.split('#')[0]].some((start) => sent.url().startsWith(start))) faults.push(sent.url())
  })
  onTestFinished(async () => {
    await page.close()
    expect(faults).toEqual([])
  })
  await page.goto(url)
  return {
    page,
    press: (name) => page.getByRole('button', { name }).click(),
    follow: (name) => page.getByRole('link', { name, exact: true }).click(),
    region: (name) => page.getByRole('region', { name }),
    sees: (text, within = page) => within.getByText(text).first().waitFor(),
    shows: (status) => page.getByRole('region', { name: 'Operation' }).getByText(status, { exact: true }).waitFor(),
  }
}

test('a real service is created, reviewed, updated and rolled back', async () => {
  const server = await localConsole()
  server.defer(() => server.run('delete', 'web', '--yes'))
  copyFileSync('examples/web-service/server.mjs', server.path('server.mjs'))
  const port = await freePort()
  const service = () =>
    fetch(`http://127.0.0.1:${port}`, { headers: { Connection: 'close' } }).then((got) => got.json())
  const { page, press, follow, region, sees, shows } = await visit(server.link)

  await sees('No stacks yet')
  expect(page.url()).not.toContain(server.token)
  await follow('New stack')
  await page.getByLabel('Stack name').fill('web')
  await page.getByLabel('Upload').setInputFiles('examples/web-service/template.yaml')
  await page.getByLabel('Port', { exact: true }).fill(`${port}`)
  await press('Review the plan')
  await press('Approve and create')
  await shows('Create complete')
  const first = await service()

  await follow('Plan an update')
  await page.getByLabel('Greeting').fill('bonjour')
  await page.getByLabel('Release').fill('v2')
  await press('Review the plan')
  await sees('1 interrupted, 1 updated in place, 1 unchanged.')
  await region('Dependencies')
    .getByRole('button', { name: /Folder.*unchanged/ })
    .waitFor()
  await region('Dependencies')
    .getByRole('button', { name: /Config.*no interruption/ })
    .click()
  await sees('-hello', region('Selected resource'))
  await sees('+bonjour', region('Selected resource'))
  await region('Dependencies')
    .getByRole('button', { name: /Service.*some interruption/ })
    .press('Enter')
  await sees('because parameter Release', region('Selected resource'))
  expect(await service()).toEqual(first)
  await press('Approve and update')
  await shows('Update complete')
  await sees(/interrupted \d.* critical path/)
  expect(await service()).toMatchObject({ greeting: 'bonjour', release: 'v2' })

  await follow('Plan an update')
  await page.getByLabel('Greeting').fill('never seen')
  await page.getByLabel('Release').fill('broken')
  await press('Review the plan')
  await press('Approve and update')
  await shows('Update rollback complete')
  await sees('Service failed first', page.getByRole('alert'))
  await sees('release "broken" cannot start', page.getByRole('alert'))
  await sees('update failed, roll back')
  expect(await service()).toMatchObject({ greeting: 'bonjour', release: 'v2' })

  await follow('History')
  await page.getByLabel('From version').selectOption('1')
  await sees(/-\s+"Greeting": "hello"/, region('Comparison'))
  await sees(/\+\s+"Release": "broken"/, region('Comparison'))
  server.write('run/greeting.txt', 'by hand')
  await follow('Drift')
  await sees('+by hand')
})

test('progress is live, and an update can be cancelled', async () => {
  const server = await localConsole()
  await server.deploy({ Note: file('note', 'one') })
  const { page, press, follow, sees, shows } = await visit(server.link)
  await follow('app')
  await follow('Plan an update')
  const Gate = of('CloudFormation::WaitCondition', {}, { DependsOn: 'Note', CreationPolicy: { ResourceSignal: {} } })
  await page.getByLabel('Template').fill(JSON.stringify({ Resources: { Note: file('note', 'two'), Gate } }))
  await press('Review the plan')
  await press('Approve and update')
  await sees('create…')
  await shows('Update in progress')
  expect(server.read('note')).toBe('two')
  await press('Cancel and roll back')
  await shows('Update rollback complete')
  expect(server.read('note')).toBe('one')
})

test('a rollback that failed is continued', async () => {
  const server = await withSteps()
  await server.deploy({ Db: step('a') })
  for (const value of ['a', 'b']) server.write(`broken-${value}`, '')
  await server.deploy({ Db: step('b') })
  const { press, follow, sees, shows } = await visit(server.link)
  await follow('app')
  await follow('Timeline')
  await shows('Update rollback failed')
  await sees('Skip Db')
  rmSync(server.path('broken-a'))
  server.write('Db', 'half-way')
  await press('Continue the rollback')
  await shows('Update rollback complete')
  expect(server.read('Db')).toBe('a')
})

test('data loss needs its own confirmation, and a stale plan is made again', async () => {
  const server = await withSteps()
  await server.deploy({ Keep: step('a'), Db: step('a') })
  const { page, press, follow, sees, shows } = await visit(server.link)
  await follow('app')
  await follow('Plan an update')
  await page.getByLabel('Template').fill(JSON.stringify({ Resources: { Keep: step('a') } }))
  await press('Review the plan')
  await sees('its data will be destroyed', page.getByRole('alert'))
  await server.deploy({ Keep: step('b'), Db: step('a') })
  for (const isStale of [true, false]) {
    await expect.poll(() => page.getByLabel('Destroy the data of Db').isChecked(), { timeout: 10_000 }).toBe(false)
    expect(await page.getByRole('button', { name: 'Approve' }).isDisabled()).toBe(true)
    expect(server.read('Db')).toBe('a')
    await page.getByLabel('Destroy the data of Db').check()
    await press('Approve')
    if (isStale) await sees('has changed since this plan was made').then(() => press('Plan again'))
  }
  await shows('Update complete')
  expect(server.read('Db')).toBeUndefined()
})

test('markup in a description, a value or an error shows as text, also on a narrow screen', async () => {
  const server = await localConsole()
  const template = (more) =>
    JSON.stringify({
      Description: MARKUP,
      Parameters: { Text: { Type: 'String', Description: MARKUP } },
      Resources: { Note: file('note', { Ref: 'Text' }), ...more },
      Outputs: { Text: { Value: { Ref: 'Text' } } },
    })
  await server.deploy(template(), { parameters: { Text: MARKUP } })
  await server.deploy(template({ Lost: file(`${MARKUP}/file`, '') }))
  const { page, press, follow, sees } = await visit(server.link, { viewport: { width: 390, height: 800 } })
  async function isText(selector) {
    await sees('<img src=x onerror=', page.locator(selector))
    expect(await page.locator('img, #planted').count()).toBe(0)
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(390)
  }
  await isText('table')
  await follow('app')
  const places = { Parameters: 'table', Template: '.listing', Outputs: 'table', History: '.diff', Timeline: '.notice' }
  for (const [tab, selector] of Object.entries(places)) await follow(tab).then(() => isText(selector))
  await follow('Plan an update')
  await isText('.field')
  await page.getByLabel('Text').fill('plain')
  await press('Review the plan')
  await isText('.detail')
})

test('without the token there is only the sign-in form', async () => {
  const server = await localConsole()
  await server.deploy({ Note: file('note', 'one') })
  const { page, press, sees, follow } = await visit(`${server.origin}/console#token=wrong`)
  await page.getByLabel('Token').fill('also wrong')
  await press('Sign in')
  await sees('That is not the token')
  await page.getByLabel('Token').fill(server.token)
  await page.keyboard.press('Enter')
  await page.getByRole('searchbox').fill('failed')
  await sees('No stack matches')
  await page.getByRole('searchbox').fill('complete')
  await follow('app')
  await press('Sign out')
  await page.getByLabel('Token').waitFor()
})

test('a page of another origin is refused, even with the token', async () => {
  const server = await localConsole()
  const { id } = (await server.plan({ Note: file('note', 'one') })).body
  const other = createServer((_, response) => response.end()).listen(0, '127.0.0.1')
  await once(other, 'listening')
  const page = await browser.newPage()
  onTestFinished(() => page.close().then(() => other.close()))
  await page.goto(`http://127.0.0.1:${other.address().port}`)
  const outcome = await page.evaluate(
    ([url, token]) =>
      fetch(url, { method: 'POST', body: '{}', headers: { Authorization: `Bearer ${token}` } }).catch(() => 'refused'),
    [`${server.origin}/console/api/plans/${id}/approve`, server.token],
  )
  expect(outcome).toBe('refused')
  expect((await server.ask('stacks')).body).toEqual([])
})

test('a server without --allow-local offers no change to a local stack', async () => {
  const first = await localConsole()
  await first.deploy({ Note: file('note', 'one') })
  const { page, follow, sees } = await visit((await openConsole([], first.scratch)).link)
  await follow('app')
  await sees('start the server with --allow-local')
  await sees('Local::File')
  expect(await page.getByText('Plan an update').count()).toBe(0)
})

test('an offline plan as HTML works from a file, with blockers first', async () => {
  const { write, run } = project()
  const template = (key, DisplayName) => ({
    Resources: {
      Topic: of('SNS::Topic', { DisplayName }),
      Table: of('DynamoDB::Table', { TableName: 'orders', KeySchema: [{ AttributeName: key, KeyType: 'HASH' }] }),
    },
  })
  const [before, after] = [write('old.json', template('id', 'old')), write('new.json', template('key', MARKUP))]
  const saved = write('plan.html', (await run('plan', after, '--from', before, '--format', 'html')).stdout)
  const { page, region, sees } = await visit(pathToFileURL(saved).href, { offline: true })
  await sees('custom-name', page.getByRole('alert').first())
  await region('Dependencies')
    .getByRole('button', { name: /Topic.*no interruption/ })
    .click()
  await sees(MARKUP, region('Selected resource'))
  expect(await page.locator('img, #planted').count()).toBe(0)
})
