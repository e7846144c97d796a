import { InputError } from '../model/errors.ts'
import { isList, isMap, type Json, type JsonMap } from '../model/value.ts'
import { matchesWildcard } from '../template/pattern.ts'
import type { Obstacle } from './plan.ts'

export type PolicyAction = 'Update:Modify' | 'Update:Replace' | 'Update:Delete'

const ACTIONS = ['Update:Modify', 'Update:Replace', 'Update:Delete', 'Update:*']
const FIELDS = ['Sid', 'Effect', 'Action', 'NotAction', 'Principal', 'Resource', 'NotResource', 'Condition']
const LONGEST = 16_384

function listOf(value: Json | undefined): readonly Json[] {
  return isList(value) ? value : value === undefined ? [] : [value]
}

/** An empty list is refused too: a denial that names nothing would protect nothing, without a word. */
function isTexts(value: Json | undefined, isValid: (text: string) => boolean): boolean {
  return listOf(value).length > 0 && listOf(value).every((text) => typeof text === 'string' && isValid(text))
}

function faultOf(statement: Json): string | undefined {
  if (!isMap(statement)) return 'a statement must be a map'
  const stranger = Object.keys(statement).find((key) => !FIELDS.includes(key))
  if (stranger) return `a statement cannot have ${stranger}`
  if (statement.Effect !== 'Allow' && statement.Effect !== 'Deny') return 'Effect must be Allow or Deny'
  if (statement.Principal !== '*') return 'Principal must be "*"'
  if ('Action' in statement === 'NotAction' in statement) return 'a statement needs either Action or NotAction'
  if (!isTexts(statement.Action ?? statement.NotAction, (action) => ACTIONS.includes(action)))
    return `an action must be one of ${ACTIONS.join(', ')}`
  const scopes = ['Resource', 'NotResource'].filter((key) => key in statement)
  if (scopes.length > 1 || (scopes.length === 0 && !statement.Condition))
    return 'a statement needs either Resource or NotResource'
  if (!scopes.every((key) => isTexts(statement[key], (name) => name === '*' || name.startsWith('LogicalResourceId/'))))
    return 'a resource must be "*" or LogicalResourceId/ID'
  const { Condition: condition = {} } = statement
  const isTest = ([operator, test]: [string, Json | undefined]) =>
    /^String(Equals|Like)$/.test(operator) &&
    isMap(test) &&
    Object.keys(test).join() === 'ResourceType' &&
    isTexts(test.ResourceType, Boolean)
  return isMap(condition) && Object.entries(condition).every(isTest)
    ? undefined
    : 'a Condition tests ResourceType with StringEquals or StringLike'
}

export function readStackPolicy(text: string): JsonMap {
  const invalid = (reason: string) =>
    new InputError(`invalid stack policy: ${reason}`, undefined, 'Error validating stack policy: Invalid stack policy')
  if (text.length > LONGEST) throw invalid(`it is longer than ${LONGEST} characters`)
  let policy: Json
  try {
    policy = JSON.parse(text)
  } catch {
    throw invalid('it is not JSON')
  }
  if (!isMap(policy) || Object.keys(policy).some((key) => key !== 'Statement' && key !== 'Version'))
    throw invalid('it must be a map with a Statement')
  const fault = listOf(policy.Statement).map(faultOf).find(Boolean)
  if (fault) throw invalid(fault)
  return policy
}

function applies(statement: JsonMap, action: PolicyAction, logicalId: string, type: string): boolean {
  const some = (patterns: Json | undefined, text: string) =>
    listOf(patterns).some((pattern) => typeof pattern === 'string' && matchesWildcard(pattern, text))
  const covers = (key: 'Action' | 'Resource', text: string) =>
    key in statement ? some(statement[key], text) : !some(statement[`Not${key}`], text)
  const tests = Object.entries(isMap(statement.Condition) ? statement.Condition : {})
  const passes = ([operator, test]: [string, Json | undefined]) =>
    isMap(test) &&
    (operator === 'StringLike' ? some(test.ResourceType, type) : listOf(test.ResourceType).includes(type))
  return covers('Action', action) && covers('Resource', `LogicalResourceId/${logicalId}`) && tests.every(passes)
}

/** An action needs a statement that allows it, and none that denies it. */
export function policyObstacle(
  policy: JsonMap | undefined,
  action: PolicyAction,
  logicalId: string,
  type: string,
): Obstacle | undefined {
  if (policy?.Statement === undefined) return undefined
  const effects = listOf(policy.Statement).map(
    (statement) => isMap(statement) && applies(statement, action, logicalId, type) && statement.Effect,
  )
  const denial = effects.indexOf('Deny')
  if (denial < 0 && effects.includes('Allow')) return undefined
  const who = denial < 0 ? 'No statement allows' : `Statement [#${denial + 1}] does not allow`
  return {
    kind: 'stack-policy',
    message: `The stack policy forbids ${action}: ${denial < 0 ? 'no statement allows it' : `statement ${denial + 1} denies it`}.`,
    official: `Action denied by stack policy: ${who} [${action}] for resource [LogicalResourceId/${logicalId}];`,
  }
}
