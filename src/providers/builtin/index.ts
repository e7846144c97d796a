import type { RunnableType } from '../../resource/handlers.ts'
import type { Records } from '../../resource/target.ts'

/** The types that work under every target. Without `records` a type serves only for its facts. */
export const BUILTIN_TYPES: Readonly<Record<string, (records?: Records) => Promise<RunnableType>>> = {
  'AWS::CloudFormation::Stack': async () => (await import('./stack.ts')).nestedStack,
  'AWS::CloudFormation::WaitCondition': async (records) => (await import('./wait-condition.ts')).waitCondition(records),
  'AWS::CloudFormation::WaitConditionHandle': async (records) => (await import('./wait-handle.ts')).waitHandle(records),
  'OS::Heat::None': async () => (await import('./heat/none.ts')).default,
  'OS::Heat::Value': async () => (await import('./heat/value.ts')).default,
  'OS::Heat::RandomString': async () => (await import('./heat/random-string.ts')).default,
  'OS::Heat::TestResource': async () => (await import('./heat/test-resource.ts')).default,
  'OS::Heat::Delay': async () => (await import('./heat/delay.ts')).default,
  'OS::Heat::SoftwareConfig': async () => (await import('./heat/software-config.ts')).default,
  'OS::Heat::CloudConfig': async () => (await import('./heat/cloud-config.ts')).default,
  'OS::Heat::MultipartMime': async () => (await import('./heat/multipart-mime.ts')).default,
  'OS::Heat::ResourceGroup': async () => (await import('./heat/resource-group.ts')).default,
  'OS::Heat::ResourceChain': async () => (await import('./heat/resource-chain.ts')).default,
  'OS::Heat::AutoScalingGroup': async () => (await import('./heat/auto-scaling-group.ts')).default,
  'OS::Heat::ScalingPolicy': async () => (await import('./heat/scaling-policy.ts')).default,
  'OS::Heat::TemplateResource': async () => (await import('./heat/template-resource.ts')).default,
  'OS::Heat::WaitCondition': async (records) => (await import('./heat/wait-condition.ts')).waitCondition(records),
  'OS::Heat::WaitConditionHandle': async (records) => (await import('./heat/wait-handle.ts')).waitHandle(records),
}
