import { InputError } from '../model/errors.ts'
import type { Source } from '../model/source.ts'
import { hasSecret, isList, isScalar, type Json, MASK, masked, own } from '../model/value.ts'
import { readTemplate } from '../template/read.ts'
import { nextSource } from './environments.ts'
import type { Workspace } from './workspace.ts'

/** What a person needs in order to give a parameter its value. It holds no secret. */
export interface ParameterField {
  readonly name: string
  readonly type: string
  readonly description?: string
  readonly secret: boolean
  /** It has neither a default nor an earlier value. */
  readonly required: boolean
  /** What it comes to when it is left alone. */
  readonly value?: string
  readonly choices?: readonly string[]
}

const textOf = (value: Json) => (typeof value === 'string' ? value : JSON.stringify(value))

/** The parameters of `source`, or else of the stack's present template. The stack need not exist. */
export async function parameterForm(
  { store, tenant }: Workspace,
  name: string,
  source?: Source,
): Promise<ParameterField[]> {
  const stack = await store.stacks.find(tenant, name)
  const [previous] = stack ? await store.stacks.versions(stack.id, [stack.version], true) : []
  const template = nextSource(source, previous?.source)
  if (!template) throw new InputError(`there is no stack named ${name}, so a template is needed`)
  return Array.from(readTemplate(template).parameters.values(), (parameter) => {
    const earlier = own(previous?.parameters, parameter.name)
    const value = previous?.given.includes(parameter.name) ? earlier : (parameter.default ?? earlier)
    const secret = parameter.secret || hasSecret(value)
    const { AllowedValues: allowed } = parameter.declaration
    const isChoice = !secret && isList(allowed) && !/List/.test(parameter.type)
    return {
      name: parameter.name,
      type: parameter.type,
      description: parameter.description,
      secret,
      required: value === undefined,
      value: secret || value === undefined ? undefined : textOf(masked(value)),
      choices: isChoice ? allowed.filter(isScalar).map(String) : undefined,
    }
  })
}

/** A template that was copied from where its secrets are masked would make the mask their value. */
export function checkNotMasked(source: Source): void {
  const { parameters, locator } = readTemplate(source)
  for (const { name, at, secret, default: value } of parameters.values())
    if (secret && JSON.stringify(value)?.includes(MASK))
      throw locator.error(at, `the default of ${name} is the mask ${MASK}; use the template's original file`)
}
