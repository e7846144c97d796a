import { IAMClient } from '@aws-sdk/client-iam'
import type { Json } from '../../../model/value.ts'
import { parseDocument } from '../shared/documents.ts'
import { Service } from '../shared/service.ts'

export const NO_ENTITY = /^NoSuchEntity\w*:/
export const ENTITY_EXISTS = /^EntityAlreadyExists\w*:/

export const iam = new Service('IAM', (config) => new IAMClient(config), {
  missing: NO_ENTITY,
  // IAM is eventually consistent: a new principal is unknown, and a detached policy attached, for some seconds.
  passing: /^(ConcurrentModification|EntityTemporarilyUnmodifiable|DeleteConflict)\w*:|Invalid principal in policy/,
})

/** IAM returns documents URL-encoded. */
export function decodeDocument(text: string | undefined): Json | undefined {
  return parseDocument(text && decodeURIComponent(text))
}
