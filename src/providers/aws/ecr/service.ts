import { ECRClient } from '@aws-sdk/client-ecr'
import { Service } from '../shared/service.ts'

export const ecr = new Service('ECR', (config) => new ECRClient(config), {
  missing: /^(Repository|RepositoryPolicy|LifecyclePolicy)NotFoundException:/,
  passing: /Invalid repository policy provided/,
})
