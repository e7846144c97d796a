import { GetSecretValueCommand } from '@aws-sdk/client-secrets-manager'
import { isMap, own } from '../../../model/value.ts'
import { ResourceError } from '../../../resource/handlers.ts'
import { secretsManager } from '../secretsmanager/service.ts'
import { documentText, parseDocument } from '../shared/documents.ts'
import { parseArn } from '../shared/naming.ts'
import { inRegion } from '../shared/service.ts'
import type { Caller } from '../shared/step.ts'

const PARTS_OF_AN_ARN = 7

/** Answers `ID:SecretString:KEY:STAGE:VERSION`, where the id may be an ARN and the rest may be left out. */
export async function secretText(caller: Caller, reference: string): Promise<string | undefined> {
  const parts = reference.split(':')
  const SecretId = parts.splice(0, reference.startsWith('arn:') ? PARTS_OF_AN_ARN : 1).join(':')
  const [field, key, stage, version] = parts
  if (field && field !== 'SecretString') throw new ResourceError('only SecretString can be read')
  if (stage && version) throw new ResourceError('a reference may name a version stage or a version id, not both')
  const command = new GetSecretValueCommand({
    SecretId,
    VersionStage: stage || undefined,
    VersionId: version || undefined,
  })
  const text = (await secretsManager.find(inRegion(caller, parseArn(SecretId)?.region), command))?.SecretString
  if (!key || text === undefined) return text
  const fields = parseDocument(text)
  if (!isMap(fields)) throw new ResourceError('the secret is not a JSON object')
  return documentText(own(fields, key))
}
