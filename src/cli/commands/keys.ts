import { closeWorkspace, openWorkspace } from '../../facade/anneal.ts'
import { issueKey, listKeys, revokeKey } from '../../facade/keys.ts'
import { InputError } from '../../model/errors.ts'
import type { Shared } from '../options.ts'
import { out } from '../terminal.ts'

export async function keys(verb: string, subject: string | undefined, { format }: Shared): Promise<void> {
  if (!['issue', 'list', 'revoke'].includes(verb) || (verb === 'revoke' && !subject))
    throw new InputError('use: keys issue [NAME], keys list, or keys revoke ID')
  const workspace = await openWorkspace({})
  try {
    if (verb === 'revoke') await revokeKey(workspace, subject ?? '')
    else if (verb === 'list') {
      const issued = await listKeys(workspace)
      if (format === 'json') out.json(issued)
      else out.print(out.table(issued.map(({ accessKeyId, createdAt, name }) => [accessKeyId, createdAt, name])))
    } else {
      const key = await issueKey(workspace, subject ?? '')
      if (format === 'json') out.json(key)
      else
        out.print([
          `export AWS_ACCESS_KEY_ID=${key.accessKeyId}`,
          `export AWS_SECRET_ACCESS_KEY=${key.secretAccessKey}`,
        ])
    }
  } finally {
    await closeWorkspace(workspace)
  }
}
