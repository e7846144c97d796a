import { InputError } from '../model/errors.ts'
import type { Lookup } from '../model/stack-context.ts'
import { didYouMean } from '../model/suggest.ts'
import { hasSecret, hasUnknown, mapValues, own, type Props, reveal, seal, type Value } from '../model/value.ts'
import type { Document } from './template.ts'

/** The value of each parameter before it is converted: the one given, or else its default. Secret ones are sealed. */
export function completeParameters(document: Document, given: Props): Props {
  const { parameters, locator, source } = document
  const strangers = Object.keys(given).filter((name) => !parameters.has(name))
  if (strangers[0] !== undefined) {
    const at = { file: source.file, line: 1, column: 1 }
    const reason = `the template has no parameter ${strangers.join(', ')}.${didYouMean(strangers[0], parameters.keys())}`
    throw new InputError(reason, at, `Parameters: [${strangers.join(', ')}] do not exist in the template`)
  }
  const missing = [...parameters.values()].filter(
    (parameter) => (own(given, parameter.name) ?? parameter.default) === undefined,
  )
  if (missing[0]) {
    const names = missing.map(({ name }) => name).join(', ')
    const reason = `no value was given for ${missing.length > 1 ? 'parameters' : 'parameter'} ${names}`
    throw locator.error(missing[0].at, reason, `Parameters: [${names}] must have values`)
  }
  return mapValues(Object.fromEntries(parameters), (parameter) => {
    const value = own(given, parameter.name) ?? parameter.default
    return parameter.secret && value !== undefined ? seal(value) : value
  })
}

/** Checks complete parameter values, and gives what references to them come to. */
export function resolveParameters(document: Document, complete: Props, lookup: Lookup): Props {
  return mapValues(complete, (value: Value, name) => {
    const parameter = document.parameters.get(name)
    if (!parameter || hasUnknown(value)) return value
    // Questions are stored as they are asked, so whether a secret names something is left for its user to find.
    const discreet: Lookup = (kind, key) => (kind === 'exists' ? true : lookup(kind, key))
    const resolved = parameter.resolve(reveal(value), hasSecret(value) ? discreet : lookup)
    return hasSecret(value) ? seal(resolved) : resolved
  })
}
