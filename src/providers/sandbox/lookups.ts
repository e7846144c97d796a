import type { Binding, LookupKind } from '../../model/stack-context.ts'
import { isMap, type Json, type JsonMap } from '../../model/value.ts'
import type { Records } from '../../resource/target.ts'
import { readRecord, recordKey, type SandboxRecord } from './records.ts'
import { Seeded } from './seeded.ts'
import { textAt } from './subject.ts'

/** A stand-in for one of the parameters that AWS publishes, most of which name a machine image. */
function publicParameter(name: string, region: string): string {
  const image = `ami-${new Seeded(name, region).hex(17)}`
  if (name.startsWith('/aws/service/global-infrastructure/')) return name.slice(name.lastIndexOf('/') + 1)
  if (name.endsWith('/recommended')) return JSON.stringify({ image_id: image })
  return name.endsWith('version') ? '1' : image
}

async function parameter(records: Records, binding: Binding, key: string): Promise<string | undefined> {
  const [name = '', version] = key.replace(/^arn:.*?:parameter(?=\/)/, '').split(':')
  if (name.startsWith('/aws/service/')) return publicParameter(name, binding.region)
  // The sandbox needs no bootstrapping, so it has whichever version the CDK asks for.
  if (/^\/cdk-bootstrap\/[^/]+\/version$/.test(name)) return '999'
  const find = (label: string) => readRecord(records, recordKey(binding, 'AWS::SSM::Parameter', label))
  // To SSM, a name outside any hierarchy is the same with or without a leading slash.
  const alias = name.lastIndexOf('/') > 0 ? undefined : name.startsWith('/') ? name.slice(1) : `/${name}`
  const record = (await find(name)) ?? (alias === undefined ? undefined : await find(alias))
  const back = record && version ? record.version - Number(version) : 0
  return (
    record && textAt(back === 0 ? record.props : { Value: back > 0 ? record.history?.at(-back) : undefined }, 'Value')
  )
}

function parseFields(text: string | undefined): JsonMap {
  try {
    const fields: Json = JSON.parse(text ?? '')
    return isMap(fields) ? fields : {}
  } catch {
    // The parser's message would quote the secret.
    return {}
  }
}

function secretText({ props, physicalId }: SandboxRecord): string | undefined {
  const recipe = props.GenerateSecretString
  if (!isMap(recipe)) return textAt(props, 'SecretString')
  const password = new Seeded(physicalId).word(Number(textAt(recipe, 'PasswordLength') ?? 32))
  const field = textAt(recipe, 'GenerateStringKey')
  return field
    ? JSON.stringify({ ...parseFields(textAt(recipe, 'SecretStringTemplate')), [field]: password })
    : password
}

async function secret(records: Records, binding: Binding, key: string): Promise<string | undefined> {
  const parts = key.split(':')
  const id = parts.splice(0, key.startsWith('arn:') ? 7 : 1).join(':')
  const [, field, stage] = parts
  const find = (label: string) => readRecord(records, recordKey(binding, 'AWS::SecretsManager::Secret', label))
  const name = id.slice(id.lastIndexOf(':') + 1)
  // A full ARN ends in six random characters; a partial one ends in the name.
  const record = (await find(id)) ?? (id === name ? undefined : ((await find(name.slice(0, -7))) ?? (await find(name))))
  if (!record || (stage && stage !== 'AWSCURRENT')) return undefined
  return field ? textAt(parseFields(secretText(record)), field) : secretText(record)
}

export async function lookUp(
  records: Records,
  kind: LookupKind,
  key: string,
  binding: Binding,
): Promise<Json | undefined> {
  switch (kind) {
    case 'zones':
      return ((key || binding.region) === 'us-east-1' ? 'abcdef' : 'abc')
        .split('')
        .map((letter) => (key || binding.region) + letter)
    case 'ssm':
      return parameter(records, binding, key)
    case 'ssm-secure':
      // No template can make a secure parameter, so each is taken to exist.
      return new Seeded(key).word(32)
    case 'secretsmanager':
      return secret(records, binding, key)
    case 'exists': {
      // Images, key pairs and networks made elsewhere cannot be in the sandbox, so they are taken to exist.
      const name = /^AWS::SSM::Parameter::Name=(.*)/s.exec(key)?.[1]
      return name === undefined || (await parameter(records, binding, name)) !== undefined
    }
    default:
      return undefined
  }
}
