import type { RunnableType } from '../../resource/handlers.ts'

/** The types that work under every target. */
export const BUILTIN_TYPES: Readonly<Record<string, () => Promise<RunnableType>>> = {
  'AWS::CloudFormation::Stack': async () => (await import('./stack.ts')).nestedStack,
}
