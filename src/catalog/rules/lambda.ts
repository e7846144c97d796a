import { byPresence } from './patterns.ts'
import type { Refinements } from './refinement.ts'

export const LAMBDA: Refinements = {
  'AWS::Lambda::Alias': { policies: ['CodeDeployLambdaAliasUpdate'] },
  'AWS::Lambda::Function': {
    changes: {
      DurableConfig: byPresence('replacement when it is added or removed, otherwise no-interruption', {
        added: 'replacement',
        edited: 'no-interruption',
        removed: 'replacement',
      }),
    },
  },
}
