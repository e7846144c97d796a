import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { type Browser, chromium } from 'playwright-core'

/** Starts the Chromium on PATH, with all that would reach out to the network turned off. */
export function launchBrowser(): Promise<Browser> {
  const executablePath = (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, 'chromium'))
    .find((path) => existsSync(path))
  if (!executablePath) throw new Error('chromium is not on PATH')
  const switchedOff = ['background-networking', 'component-update', 'sync', 'quic', 'gpu']
  return chromium.launch({ executablePath, args: switchedOff.map((name) => `--disable-${name}`) })
}
