import type { JsonMap, Value } from './value.ts'

/** Where a stack's resources live. It is fixed at creation, and a run that points elsewhere is refused. */
export interface Binding {
  readonly target: string
  /** The AWS account, the OpenStack project, or the host of local resources. */
  readonly account: string
  readonly region: string
  readonly partition: string
  readonly endpoint?: string
}

/** What templates and resource types may know about the stack that they serve. */
export interface StackContext {
  readonly id: string
  readonly name: string
  readonly binding: Binding
  /** The template's folder at creation. Relative paths start here. */
  readonly directory: string
  readonly notificationTopics: readonly string[]
  /** How this operation acts on the target, such as `roleArn` or a caller's token. Stored encrypted. */
  readonly access: JsonMap
}

/**
 * A question about the world outside the template.
 *
 * | kind | key | answer |
 * | --- | --- | --- |
 * | `export` | its name | its value |
 * | `stack-output` | `STACK/OUTPUT` | its value |
 * | `zones` | a region | a list of availability zones |
 * | `ssm`, `ssm-secure` | `NAME` or `NAME:VERSION` | the parameter's text |
 * | `secretsmanager` | `ID:SecretString:KEY:STAGE:VERSION`, as in a dynamic reference | the secret's text |
 * | `document` | an S3 URL, or a path beside the template | its text |
 * | `zip`, `file` | a path beside the template | the `bucket` and `key` that it is uploaded to, zipped or as it is |
 * | `exists` | `PARAMETER_TYPE=VALUE` | false when the target has no such thing |
 */
export type LookupKind =
  'export' | 'stack-output' | 'zones' | 'ssm' | 'ssm-secure' | 'secretsmanager' | 'document' | 'zip' | 'file' | 'exists'

/** Answers from what is already fetched: an Unknown until then, and `undefined` when there is no such thing. */
export type Lookup = (kind: LookupKind, key: string) => Value | undefined
