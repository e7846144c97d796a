import { createHash } from 'node:crypto'
import { contentPolicy, page, readAsset } from '../api/console/assets.ts'
import type { StackRequest } from '../facade/propose.ts'
import type { Review } from '../facade/review.ts'
import type { Shared } from './options.ts'
import { pluginsOf } from './session.ts'

const sourceOf = (text: string) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`

export async function reviewOfStack(request: StackRequest, options: Shared): Promise<Review> {
  // An offline plan shares this file, and must not load the store.
  const [{ openWorkspace, closeWorkspace }, { Approvals }] = await Promise.all([
    import('../facade/anneal.ts'),
    import('../facade/approvals.ts'),
  ])
  const workspace = await openWorkspace({ plugins: await pluginsOf(options) })
  try {
    const { plan, resources } = await new Approvals(workspace).review(request)
    return { plan, resources }
  } finally {
    await closeWorkspace(workspace)
  }
}

/** The console's review of a plan, as one file that loads nothing. */
export function planHtml(review: Review): string {
  const script = readAsset('console.js').replace(/<(?=\/script|!--)/gi, '\\x3c')
  const style = readAsset('console.css')
  const policy = contentPolicy({ script: sourceOf(script), style: sourceOf(style), connect: "'none'" })
  // All but printable ASCII is escaped too, since the file may be written to a terminal.
  const data = JSON.stringify(review).replace(
    /[^ -;=-~]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )
  return page(
    `<meta http-equiv="Content-Security-Policy" content="${policy}">\n<style>${style}</style>`,
    `<script type="application/json" id="review">${data}</script>\n<script type="module">${script}</script>`,
  )
}
