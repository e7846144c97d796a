import type { RunnableType } from '../../resource/handlers.ts'
import type { Records } from '../../resource/target.ts'

/** The types that work under every target. Without `records` a type serves only for its facts. */
export const BUILTIN_TYPES: Readonly<Record<string, (records?: Records) => Promise<RunnableType>>> = {
  'AWS::CloudFormation::Stack': async () => (await import('./stack.ts')).nestedStack,
  'AWS::CloudFormation::WaitCondition': async (records) => (await import('./wait-condition.ts')).waitCondition(records),
  'AWS::CloudFormation::WaitConditionHandle': async (records) => (await import('./wait-handle.ts')).waitHandle(records),
}
