import type { StackContext } from '../../model/stack-context.ts'
import { own, Unknown, type Value } from '../../model/value.ts'
import { PSEUDO_PARAMETERS as AWS_PSEUDO_PARAMETERS } from '../cloudformation/pseudo.ts'

export const PSEUDO_PARAMETERS: Readonly<Record<string, (stack: StackContext) => string>> = {
  'OS::stack_id': ({ id }) => id,
  'OS::stack_name': ({ name }) => name,
  'OS::project_id': ({ binding }) => binding.account,
}

export function pseudo(name: string, stack: StackContext): Value | undefined {
  const read = own(PSEUDO_PARAMETERS, name)
  return read ? read(stack) || Unknown.named(name) : own(AWS_PSEUDO_PARAMETERS, name)?.(stack, name)
}
