import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { Page } from 'playwright-core'
import { launchBrowser } from '../test/services/console/browser.ts'
import { atMost, type Benchmark, CLI, median, ms, scratchFolder, timeNode } from './harness.ts'

/** Of the page, for the functions that run there. */
declare const document: { querySelector(selector: string): { textContent: string } | null }

const RUNS = 3
const GOAL_MS = 2000

/** A tree of topics with links across it. `Few` reaches one in fifty, and `All` every one. */
function templateOf(count: number): string {
  const topic = (n: number) => ({
    Type: 'AWS::SNS::Topic',
    DependsOn: n === 0 ? [] : [...new Set([`Topic${Math.floor((n - 1) / 4)}`, `Topic${((n * 7919) % 2003) % n}`])],
    Properties: { DisplayName: { 'Fn::Sub': n % 50 === 7 ? '${All} ${Few}' : '${All}' } },
  })
  const parameter = { Type: 'String', Default: 'old' }
  const Resources = Object.fromEntries(Array.from({ length: count }, (_, n) => [`Topic${n}`, topic(n)]))
  return JSON.stringify({ Parameters: { Few: parameter, All: parameter }, Resources })
}

/** Looks at every frame. Playwright's own waiting backs off to half a second, which would be counted. */
const appears = (page: Page, selector: string) =>
  page.waitForFunction((sought) => document.querySelector(sought) !== null, selector)

async function press(page: Page, selector: string): Promise<void> {
  await appears(page, selector)
  await page.locator(selector).first().press('Enter')
}

/** A review is usable once its graph is drawn and choosing a change has shown why it changes. */
async function useReview(page: Page): Promise<void> {
  await appears(page, '.node')
  await press(page, '.changes > button:nth-of-type(2)')
  await appears(page, '.columns:has(.changes > :nth-of-type(2)[aria-pressed=true]) .chain')
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now()
  await work()
  return performance.now() - start
}

/** Each gets a page with nothing cached, and gives the time until what it opens can be used. */
function jobsOn(link: string, saved: string): Record<string, (page: Page) => Promise<number>> {
  async function openStack(page: Page): Promise<void> {
    await page.goto(link)
    await press(page, 'td a')
  }
  const review = (parameter: string) => async (page: Page) => {
    await openStack(page)
    await press(page, '.heading .primary')
    await page.getByLabel(parameter, { exact: true }).fill('new')
    return timed(() => press(page, '.actions .primary').then(() => useReview(page)))
  }
  return {
    'sign in, open the stack, search': (page) =>
      timed(async () => {
        await openStack(page)
        await appears(page, 'td.mono')
        await page.locator('input').fill('Topic99 complete')
        await page.waitForFunction(() => document.querySelector('td')?.textContent === 'Topic99')
      }),
    'plan and review, 2% change': review('Few'),
    'plan and review, all change': review('All'),
    'sign in, open the timeline': (page) =>
      timed(async () => {
        await openStack(page)
        await press(page, '.tabs a:last-child')
        await appears(page, 'li.lane')
      }),
    'open an HTML plan, all change': (page) => timed(() => page.goto(saved).then(() => useReview(page))),
  }
}

export default (async function* () {
  const browser = await launchBrowser()
  try {
    for (const count of [2000, 100]) {
      const folder = scratchFolder()
      const [template, saved] = [join(folder, 'template.json'), join(folder, 'plan.html')]
      const env = { ANNEAL_STATE: join(folder, 'state') }
      writeFileSync(template, templateOf(count))
      timeNode([CLI, 'deploy', 'big', template, '--target', 'sandbox', '--yes'], { env })
      const html = timeNode([CLI, 'plan', template, '--stack', 'big', '-p', 'All=new', '--format', 'html'], { env })
      writeFileSync(saved, html.stdout)
      yield {
        name: `${count}: write an HTML plan`,
        measured: `${ms(html.ms)}, ${Math.round(html.stdout.length / 1024)} kB`,
      }

      const server = spawn(process.execPath, [CLI, 'console'], { env: { ...process.env, ...env } })
      const closed = once(server, 'close')
      try {
        const [link] = await Promise.race([once(server.stdout, 'data'), closed])
        for (const [name, job] of Object.entries(jobsOn(String(link).trim(), pathToFileURL(saved).href))) {
          const runs: number[] = []
          for (let run = 0; run < RUNS; run++) {
            const page = await browser.newPage({ viewport: { width: 1440, height: 900 } })
            runs.push(await job(page))
            await page.close()
          }
          yield { name: `${count}: ${name}`, measured: ms(median(runs)), goal: atMost(median(runs), GOAL_MS, ' ms') }
        }
      } finally {
        server.kill()
        await closed
      }
    }
  } finally {
    await browser.close()
  }
} satisfies Benchmark)
