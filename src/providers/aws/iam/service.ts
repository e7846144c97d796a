import { IAMClient } from '@aws-sdk/client-iam'
import type { Json } from '../../../model/value.ts'
import { parseDocument } from '../shared/documents.ts'
import { ignoring } from '../shared/errors.ts'
import { Service } from '../shared/service.ts'
import { together } from '../shared/step.ts'

export const NO_ENTITY = /^NoSuchEntity\w*:/
export const ENTITY_EXISTS = /^EntityAlreadyExists\w*:/

export const iam = new Service('IAM', (config) => new IAMClient(config), {
  missing: NO_ENTITY,
  // IAM is eventually consistent: a new principal is unknown, and a detached policy attached, for some seconds.
  passing: /^(ConcurrentModification|EntityTemporarilyUnmodifiable|DeleteConflict)\w*:|Invalid principal in policy/,
})

/** Changes to one entity may collide, and would again if the whole step were repeated. Those that do are sent in turn. */
export async function sendAll<T>(commands: readonly T[], send: (command: T) => Promise<unknown>): Promise<void> {
  const collides = (command: T) =>
    send(command).then(
      () => false,
      (error: unknown) => ignoring(/^ConcurrentModification/)(error) ?? true,
    )
  const collided = await together(commands.map(collides))
  for (const command of commands.filter((_, n) => collided[n])) await send(command)
}

/** IAM returns documents URL-encoded. */
export function decodeDocument(text: string | undefined): Json | undefined {
  return parseDocument(text && decodeURIComponent(text))
}
