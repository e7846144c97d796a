import { fixedAtCreation } from './patterns.ts'
import type { Refinements } from './refinement.ts'

/** AWS fails the update rather than replace a key, which would leave its ciphertexts unreadable. */
const fixed = (standard: string | boolean) => fixedAtCreation('key', standard)

export const KMS: Refinements = {
  'AWS::KMS::Key': {
    changes: {
      KeySpec: fixed('SYMMETRIC_DEFAULT'),
      KeyUsage: fixed('ENCRYPT_DECRYPT'),
      MultiRegion: fixed(false),
      Origin: fixed('AWS_KMS'),
    },
  },
}
