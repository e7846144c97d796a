import type { Binding } from '../../model/stack-context.ts'
import type { Json, JsonMap } from '../../model/value.ts'
import type { Records } from '../../resource/target.ts'

/** All that the sandbox keeps of one object. */
export type SandboxRecord = {
  /** The instance that made it. */
  readonly owner: string
  readonly physicalId: string
  readonly props: JsonMap
  readonly attributes: JsonMap
  /** How often it has been written. */
  readonly version: number
  /** Of an SSM parameter: its earlier values, the latest last. */
  readonly history?: readonly Json[]
}

/** `label` is the name that the user fixed, or else the physical id. */
export function recordKey({ account, region }: Binding, type: string, label: string): string {
  return `sandbox/${account}/${region}/${type}/${label}`
}

export async function readRecord(records: Records, key: string): Promise<SandboxRecord | undefined> {
  return (await records.get(key)) as SandboxRecord | undefined
}
