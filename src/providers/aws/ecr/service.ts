import { ECRClient } from '@aws-sdk/client-ecr'
import { Service } from '../shared/service.ts'

export const NOT_FOUND = /^(Repository|RepositoryPolicy|LifecyclePolicy)NotFoundException:/

export const ecr = new Service('ECR', (config) => new ECRClient(config), {
  missing: NOT_FOUND,
  passing: /Invalid repository policy provided|Principal not found/,
})
