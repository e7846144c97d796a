import { EC2Client } from '@aws-sdk/client-ec2'
import { Service } from '../shared/service.ts'

export const ec2 = new Service('EC2', (config) => new EC2Client(config), { missing: /^Invalid\w+\.NotFound:/ })
