import {
  fingerprint,
  hasSecret,
  hasUnknown,
  isList,
  isScalar,
  Secret,
  someLeaf,
  Unknown,
  unseal,
  type Value,
} from '../model/value.ts'
import { type Argument, type Intrinsic, Misuse } from './expression.ts'
import { LIMITS } from './limits.ts'

// The functions that both dialects have.

/** The result of a function whose arguments are not all known. */
export function unknownResult(name: string, args: readonly Argument[]): Unknown {
  const secret = args.some(hasSecret)
  return Unknown.named(`${name}(${args.map(fingerprint).join(', ')})`, { secret })
}

/** Joins scalars into text. What is known of the text stays known, and one secret part makes all of it secret. */
export function concatenate(parts: readonly Value[], delimiter: string): Value {
  let length = 0
  const texts = parts.map((part) => {
    const inner = part instanceof Secret ? part.reveal() : part
    if (!(inner instanceof Unknown) && !isScalar(inner))
      throw new Misuse('takes only text, and was given a list or a map')
    const text = inner instanceof Unknown ? inner.text : String(inner)
    length += text.length + delimiter.length
    return text
  })
  if (length > LIMITS.textCharacters) throw new Misuse('would make a text longer than the limit of 16 MB')
  const text = texts.join(delimiter)
  const secret = hasSecret(parts)
  if (!hasUnknown(parts)) return secret ? new Secret(text) : text
  return new Unknown(text, { secret, fresh: someLeaf(parts, (part) => part instanceof Unknown && part.fresh) })
}

export function joining(name: string, official?: string): Intrinsic {
  return {
    name,
    official,
    combine([delimiter, items]) {
      if (delimiter instanceof Unknown || items instanceof Unknown) return unknownResult(name, [delimiter, items])
      if (!isScalar(delimiter) || !isList(items)) throw new Misuse('takes a delimiter and a list')
      return concatenate(items, String(delimiter))
    },
  }
}

export function toTruth(value: Argument): boolean | Unknown {
  const open = value === undefined ? value : unseal(value)
  if (open instanceof Unknown || typeof open === 'boolean') return open
  if (open === 'true' || open === 'false') return open === 'true'
  throw new Misuse('takes conditions, and was given something that is neither true nor false')
}

export function equality(name: string): Intrinsic {
  return {
    name,
    combine(args) {
      const [a, b] = args.map(fingerprint)
      return a === b || (args.some(hasUnknown) && unknownResult('Equals', args))
    },
  }
}

export function negation(name: string): Intrinsic {
  return {
    name,
    combine([operand]) {
      const truth = toTruth(operand)
      return truth instanceof Unknown ? unknownResult('Not', [truth]) : !truth
    },
  }
}

/** `and` is decided by one false operand and `or` by one true one, whatever else is unknown. */
export function connective(name: string, decisive: boolean): Intrinsic {
  return {
    name,
    combine(args) {
      const truths = args.map(toTruth)
      if (truths.includes(decisive)) return decisive
      const open = truths.filter((truth) => truth instanceof Unknown)
      return open.length > 1 ? unknownResult(decisive ? 'Or' : 'And', open) : (open[0] ?? !decisive)
    },
  }
}
