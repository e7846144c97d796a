import { randomBytes } from 'node:crypto'
import { Refusal } from '../model/errors.ts'
import { audited, osUser } from './audit.ts'
import type { Workspace } from './workspace.ts'

/** A key that signs requests to the CloudFormation API. */
export interface AccessKey {
  readonly accessKeyId: string
  readonly secretAccessKey: string
  readonly name: string
  readonly createdAt: string
}

const keysOf = ({ store }: Workspace) => store.records<AccessKey>('access keys')

export function newAccessKey(name: string): AccessKey {
  const accessKeyId = `ANNL${randomBytes(8).toString('hex').toUpperCase()}`
  return {
    accessKeyId,
    secretAccessKey: randomBytes(30).toString('base64url'),
    name,
    createdAt: new Date().toISOString(),
  }
}

export async function issueKey(workspace: Workspace, name: string): Promise<AccessKey> {
  const key = newAccessKey(name)
  await audited(workspace, { actor: osUser(), action: 'keys issue', subject: key.accessKeyId }, () =>
    keysOf(workspace).put(key.accessKeyId, key),
  )
  return key
}

export function findKey(workspace: Workspace, accessKeyId: string): Promise<AccessKey | undefined> {
  return keysOf(workspace).get(accessKeyId)
}

export async function listKeys(workspace: Workspace): Promise<Omit<AccessKey, 'secretAccessKey'>[]> {
  return (await keysOf(workspace).list()).map(({ accessKeyId, name, createdAt }) => ({ accessKeyId, name, createdAt }))
}

export async function revokeKey(workspace: Workspace, accessKeyId: string): Promise<void> {
  if (!(await findKey(workspace, accessKeyId))) throw new Refusal('not-found', `There is no key ${accessKeyId}.`)
  await audited(workspace, { actor: osUser(), action: 'keys revoke', subject: accessKeyId }, () =>
    keysOf(workspace).delete(accessKeyId),
  )
}
