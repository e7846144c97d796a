import { SecretsManagerClient } from '@aws-sdk/client-secrets-manager'
import { Service } from '../shared/service.ts'

export const secretsManager = new Service('SECRETS_MANAGER', (config) => new SecretsManagerClient(config), {
  missing: /^ResourceNotFoundException:/,
  // Even a forced deletion holds the name for a short while.
  passing: /already scheduled for deletion/,
})
