import { readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { createSecureContext, type SecureContext } from 'node:tls'
import { codeOf, InputError, messageOf } from '../../../model/errors.ts'
import type { Settings } from './settings.ts'

const YES = /^(true|yes|on|1)$/i
const NO = /^(false|no|off|0)$/i

function readPem(option: string, file: string | undefined): string | undefined {
  if (!file) return undefined
  let pem: string
  try {
    pem = readFileSync(file.replace(/^~(?=\/)/, homedir), 'utf8')
  } catch (error) {
    throw new InputError(`OpenStack's ${option} ${file} cannot be read: ${codeOf(error)}`)
  }
  if (!pem.includes('-----BEGIN ')) throw new InputError(`OpenStack's ${option} ${file} is not a PEM file`)
  return pem
}

export function tlsOptions(settings: Settings): { secureContext?: SecureContext; rejectUnauthorized: boolean } {
  const { verify = 'true', insecure = '' } = settings
  const rejectUnauthorized = !NO.test(verify) && !YES.test(insecure)
  // As in OpenStack's own clients, `verify` may name the authorities, and a certificate's file may hold its key.
  const ca = readPem('cacert', settings.cacert || (YES.test(verify) || NO.test(verify) ? undefined : verify))
  const cert = readPem('cert', settings.cert)
  const key = readPem('key', settings.key) ?? cert
  try {
    return { secureContext: (ca ?? cert) ? createSecureContext({ ca, cert, key }) : undefined, rejectUnauthorized }
  } catch (error) {
    throw new InputError(`OpenStack's cert and key cannot be used: ${messageOf(error)}`)
  }
}

/** What to do about a failed handshake, which no retry will mend. `undefined` for any other error. */
export function tlsAdvice(error: unknown): string | undefined {
  const code = codeOf(error) ?? ''
  if (/^ERR_SSL_.*ALERT.*(CERTIFICATE|UNKNOWN_CA)/.test(code)) return 'Set OS_CERT and OS_KEY to a pair that it accepts'
  return /CERT|UNABLE_TO_VERIFY/.test(code)
    ? 'Its certificate must be valid for this host, and signed by an authority that is public or in OS_CACERT'
    : undefined
}
