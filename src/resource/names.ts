import { createHash } from 'node:crypto'
import type { NameOptions } from './handlers.ts'

const SUFFIX_LENGTH = 12

/** A physical name in CloudFormation's manner. It follows from the instance, so a repeated create finds its own work. */
export function generateName(stackName: string, logicalId: string, instanceId: string, options: NameOptions): string {
  const { maxLength, lowercase = false, separator = '-' } = options
  const digest = createHash('sha256').update(instanceId).digest().readBigUInt64BE()
  const suffix = digest.toString(36).toUpperCase().padStart(SUFFIX_LENGTH, '0').slice(-SUFFIX_LENGTH)
  const room = maxLength - SUFFIX_LENGTH - 2 * separator.length
  const idPart = logicalId
    .replace(/[^A-Za-z0-9]/g, '')
    .slice(0, Math.max(Math.floor(room / 2), room - stackName.length, 0))
  const stackWords = stackName.slice(0, Math.max(room - idPart.length, 0)).split(/[^A-Za-z0-9]+/)
  const name = [...stackWords, idPart, suffix].filter(Boolean).join(separator).slice(0, maxLength)
  return lowercase ? name.toLowerCase() : name
}

/** The bucket in which anneal keeps what it uploads. */
export function stagingBucketName({ account, region }: { readonly account: string; readonly region: string }): string {
  return `anneal-staging-${account}-${region}`
}
