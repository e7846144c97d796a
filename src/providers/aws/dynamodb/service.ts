import { DynamoDBClient } from '@aws-sdk/client-dynamodb'
import { Service } from '../shared/service.ts'

export const dynamodb = new Service('DYNAMODB', (config) => new DynamoDBClient(config), {
  missing: /^(ResourceNotFoundException|TableNotFoundException):/,
  passing: /^ResourceInUseException:.*(still in use|being)/,
  throttled: /^LimitExceededException:.*(simultaneous|concurrent|Too many operations|rate)/i,
})
