import { byValue, integer, text } from '../../../resource/define.ts'
import type { Facts, Rule } from '../../../resource/facts.ts'

export const LONGEST_TIMEOUT_SECONDS = 3600
export const TOKEN_IS_FIXED = 'Modifying service token is not allowed.'

const CUSTOM_TYPE = /^(Custom::[\w@-]{1,60}|AWS::CloudFormation::CustomResource)$/
const PROVIDER_DECIDES = 'it is replaced if its provider answers with a new physical id'

const upToProvider: Rule = {
  worst: 'replacement',
  summary: PROVIDER_DECIDES,
  decide: () => ({ effect: 'replacement', condition: PROVIDER_DECIDES }),
}

const TABLE = {
  ServiceToken: text({
    required: true,
    change: byValue('not-supported', 'the service token cannot change', () => ({
      effect: 'not-supported',
      note: TOKEN_IS_FIXED,
    })),
  }),
  ServiceTimeout: integer({
    change: upToProvider,
    check: (seconds) =>
      seconds >= 1 && seconds <= LONGEST_TIMEOUT_SECONDS ? undefined : `must be from 1 to ${LONGEST_TIMEOUT_SECONDS}`,
  }),
}

/** `undefined` for a type that is not a custom resource. */
export function customFacts(type: string): Facts | undefined {
  if (!CUSTOM_TYPE.test(type)) return undefined
  return {
    type,
    properties: TABLE,
    otherProperties: { kind: 'any', change: upToProvider },
    attributes: {},
    otherAttributes: {},
    updatable: true,
  }
}
