import type { HttpBindings } from '@hono/node-server'
import type { Context } from 'hono'
import type { Workspace } from '../facade/workspace.ts'
import type { TargetName } from '../providers/registry.ts'

/** What every API of a server works with. */
export interface Host {
  readonly workspace: Workspace
  /** Where new stacks go. Left out, their types decide. */
  readonly target: TargetName | undefined
  /** Reports a fault that is the server's own, or that no caller is waiting to hear of. */
  onFault(subject: string, error: unknown): void
}

/** Room for the largest template, and for some of the growth that form encoding brings. */
const LARGEST_BODY = 24 * 1024 * 1024

export class TooLarge extends Error {}

/** Reads a request's body, and stops as soon as it is known to be too large. */
export async function readBody(context: Context, limit = LARGEST_BODY): Promise<Buffer> {
  const { incoming } = context.env as HttpBindings
  const tooLarge = () => new TooLarge(`The request is larger than the limit of ${limit} bytes`)
  if (Number(incoming.headers['content-length']) > limit) throw tooLarge()
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of incoming.iterator({ destroyOnReturn: false })) {
    size += chunk.length
    if (size > limit) throw tooLarge()
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}
