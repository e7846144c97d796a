import { byValue } from '../../resource/define.ts'
import type { Refinements } from './refinement.ts'

/** AWS fails the update rather than replace a key, which would leave its ciphertexts unreadable. */
const fixed = (standard: string | boolean) =>
  byValue(
    'not-supported',
    'not-supported: it is fixed when the key is made',
    ({ before = standard, after = standard }) => (before === after ? 'unchanged' : 'not-supported'),
  )

export const KMS: Refinements = {
  'AWS::KMS::Key': {
    changes: { KeySpec: fixed('SYMMETRIC_DEFAULT'), KeyUsage: fixed('ENCRYPT_DECRYPT'), MultiRegion: fixed(false) },
  },
}
