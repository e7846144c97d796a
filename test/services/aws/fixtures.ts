import { made } from './lab.ts'

export const policy = (statement) => ({ Version: '2012-10-17', Statement: [{ Effect: 'Allow', ...statement }] })
export const trust = (Service = 'lambda.amazonaws.com') => policy({ Principal: { Service }, Action: 'sts:AssumeRole' })
export const grant = (Action) => policy({ Action, Resource: '*' })
export const tags = (map) => Object.entries(map).map(([Key, Value]) => ({ Key, Value }))

export const keyed = (AttributeType = 'S') => ({
  AttributeDefinitions: [{ AttributeName: 'id', AttributeType }],
  KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
  BillingMode: 'PAY_PER_REQUEST',
})

export const inlineFunction = (Role, source = 'exports.handler = async () => 1') => ({
  Role,
  Runtime: 'nodejs22.x',
  Handler: 'index.handler',
  Code: { ZipFile: source },
})

export const aRole = () => made('AWS::IAM::Role', { AssumeRolePolicyDocument: trust() })
export const aQueue = () => made('AWS::SQS::Queue', {})
export const aTopic = () => made('AWS::SNS::Topic', {})
export const aBucket = () => made('AWS::S3::Bucket', {})
export const aKey = () => made('AWS::KMS::Key', {})
export const aFunction = async () => made('AWS::Lambda::Function', inlineFunction((await aRole()).Arn))
