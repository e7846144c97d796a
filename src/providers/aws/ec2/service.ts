import { EC2Client } from '@aws-sdk/client-ec2'
import { Service } from '../shared/service.ts'

export const ec2 = new Service('EC2', (config) => new EC2Client(config), {
  missing: /^(Invalid[\w.]+\.NotFound(Exception)?|NatGatewayNotFound):/,
  // A new id, or a new instance profile, is unknown to parts of EC2 for a while. An image is never that new.
  passing:
    /^(Invalid(?!AMI|Snapshot)[\w.]+\.NotFound|NatGatewayNotFound|DependencyViolation|Incorrect(Instance|Modification)?State|InvalidIPAddress\.InUse):|Invalid IAM Instance Profile/,
})

export const where = (filters: { readonly [name: string]: string }) => ({
  Filters: Object.entries(filters).map(([Name, value]) => ({ Name, Values: [value] })),
})
