import { hasSecret, isList, isScalar, type Json, Secret, seal, Unknown, unseal } from '../../model/value.ts'
import { toNumber } from '../../resource/conform.ts'
import { type Intrinsic, Misuse } from '../expression.ts'
import { concatenate, connective, equality, joining, negation, unknownResult } from '../functions.ts'
import { subnets } from './cidr.ts'
import { TEMPLATE_ERROR } from './shape.ts'

/** A function whose arguments are written as a list of `least` to `most` items, or bare when `most` is 0. */
export interface Signature {
  readonly fn: Intrinsic
  readonly least: number
  readonly most: number
  readonly usage: string
  /** Only with the AWS::LanguageExtensions transform. */
  readonly extension?: boolean
}

function texts(value: Json | undefined): string[] {
  if (!isList(value) || !value.every(isScalar)) throw new Misuse('takes a list of texts')
  return value.map(String)
}

export const join = joining(
  'Fn::Join',
  `${TEMPLATE_ERROR}every Fn::Join object requires two parameters, (1) a string delimiter and (2) a list of strings to be joined or a function that returns a list of strings (such as Fn::GetAZs) to be joined.`,
)

export const substitute: Intrinsic = {
  name: 'Fn::Sub',
  official: `${TEMPLATE_ERROR}every value of the context object of every Fn::Sub object must be a string or a function that returns a string`,
  combine: (parts) =>
    concatenate(
      parts.filter((part) => part !== undefined),
      '',
    ),
}

const select: Intrinsic = {
  name: 'Fn::Select',
  official: `${TEMPLATE_ERROR}Fn::Select requires a list argument with two elements: an integer index and a list`,
  combine([position = null, items]) {
    if (position instanceof Unknown || items instanceof Unknown) return unknownResult('Select', [position, items])
    const index = toNumber(unseal(position))
    if (index === undefined || !isList(items)) throw new Misuse('takes an index and a list')
    const item = items[index]
    if (item === undefined)
      throw new Misuse(`has no item ${hasSecret(position) ? 'at that index' : index} in a list of ${items.length}`)
    return item
  },
}

const split: Intrinsic = {
  name: 'Fn::Split',
  official: `${TEMPLATE_ERROR}every Fn::Split object requires two parameters, (1) a string delimiter and (2) a string to be split or a function that returns a string to be split.`,
  apply([delimiter, text]) {
    if (!isScalar(delimiter) || !isScalar(text)) throw new Misuse('takes a delimiter and a text')
    return String(text).split(String(delimiter))
  },
}

const base64: Intrinsic = {
  name: 'Fn::Base64',
  official: `${TEMPLATE_ERROR}every Fn::Base64 object must have a String-typed value.`,
  combine([text]) {
    // Other text encodes otherwise, so an edit stays visible; the holes at each end say that the result is not this text.
    if (text instanceof Unknown) return concatenate([Unknown.named('Base64'), text, Unknown.named('end')], '')
    const open = text instanceof Secret ? text.reveal() : text
    if (!isScalar(open)) throw new Misuse('takes a text')
    const encoded = Buffer.from(String(open)).toString('base64')
    return text instanceof Secret ? seal(encoded) : encoded
  },
}

const cidr: Intrinsic = {
  name: 'Fn::Cidr',
  apply: ([block, count, hostBits]) =>
    subnets(typeof block === 'string' ? block : '', toNumber(count) ?? 0, toNumber(hostBits) ?? -1),
}

const length: Intrinsic = {
  name: 'Fn::Length',
  combine([items]) {
    if (items instanceof Unknown || (isList(items) && items.some((item) => item instanceof Unknown && item.choice)))
      return unknownResult('Length', [items])
    if (!isList(items)) throw new Misuse('takes a list')
    return items.length
  },
}

const toJsonString: Intrinsic = { name: 'Fn::ToJsonString', apply: ([value]) => JSON.stringify(value) }

const contains: Intrinsic = {
  name: 'Fn::Contains',
  apply: ([items, item]) => texts(items).includes(texts([item ?? null]).join()),
}
const eachEquals: Intrinsic = {
  name: 'Fn::EachMemberEquals',
  apply: ([items, item]) => texts(items).every((member) => member === texts([item ?? null]).join()),
}
const eachIn: Intrinsic = {
  name: 'Fn::EachMemberIn',
  apply: ([items, allowed]) => texts(items).every((member) => texts(allowed).includes(member)),
}

const equals: Intrinsic = {
  ...equality('Fn::Equals'),
  official: `${TEMPLATE_ERROR}every Fn::Equals object requires a list of 2 string parameters.`,
}

const SIGNATURES: readonly Signature[] = [
  { fn: join, least: 2, most: 2, usage: 'a delimiter and a list' },
  { fn: select, least: 2, most: 2, usage: 'an index and a list' },
  { fn: split, least: 2, most: 2, usage: 'a delimiter and a text' },
  { fn: base64, least: 0, most: 0, usage: 'a text' },
  { fn: cidr, least: 3, most: 3, usage: 'a block, a count and the number of bits in each subnet' },
  { fn: length, least: 0, most: 0, usage: 'a list', extension: true },
  { fn: toJsonString, least: 0, most: 0, usage: 'a map or a list', extension: true },
  { fn: equals, least: 2, most: 2, usage: 'two values' },
  { fn: negation('Fn::Not'), least: 1, most: 1, usage: 'one condition' },
  { fn: connective('Fn::And', false), least: 1, most: Number.POSITIVE_INFINITY, usage: 'conditions' },
  { fn: connective('Fn::Or', true), least: 1, most: Number.POSITIVE_INFINITY, usage: 'conditions' },
  { fn: contains, least: 2, most: 2, usage: 'a list and a text' },
  { fn: eachEquals, least: 2, most: 2, usage: 'a list and a text' },
  { fn: eachIn, least: 2, most: 2, usage: 'two lists' },
]

export const FUNCTIONS: ReadonlyMap<string, Signature> = new Map(
  SIGNATURES.map((signature) => [signature.fn.name, signature]),
)
