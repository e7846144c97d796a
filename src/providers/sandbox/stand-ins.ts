import { InputError } from '../../model/errors.ts'
import { isList, isScalar, type Json, own } from '../../model/value.ts'
import type { Parameter } from '../../template/template.ts'
import { Seeded } from './seeded.ts'

const PREFIXES: Readonly<Record<string, string>> = {
  VPC: 'vpc',
  Subnet: 'subnet',
  SecurityGroup: 'sg',
  Image: 'ami',
  Instance: 'i',
  Volume: 'vol',
}

/** Tried in turn against a parameter's pattern. */
const COMMON_SHAPES = [
  '10.0.0.0/16',
  '10.0.0.1',
  'example.com',
  'example.com.',
  'someone@example.com',
  'https://example.com',
  '/',
  '123456789012',
  'arn:aws:iam::123456789012:role/stand-in',
  'true',
  '',
]

function oneOf(name: string, n: number): string {
  const random = new Seeded(name, String(n))
  if (/(port|count|size|ttl|timeout|period|days|seconds)$/i.test(name)) return '443'
  if (/cidr/i.test(name)) return `10.${random.byte(0)}.0.0/16`
  if (/arn$/i.test(name)) return `arn:aws:iam::123456789012:stand-in/${random.hex(8)}`
  return `stand-in-${random.hex(8)}`
}

/** A plausible value for something outside the sandbox. A name in the plural gets a list, with commas. */
export function standInFor(name: string): string {
  const isPlural = /subnets|zones|azs|ids|arns|tables|groups|list/i.test(name.split(/[-:/]/).at(-1) ?? '')
  return (isPlural ? [0, 1, 2, 3] : [0]).map((n) => oneOf(name, n)).join()
}

/** A value that a parameter accepts, in every version of its declaration. */
export function standInValue(versions: readonly Parameter[]): Json {
  const candidates = versions.flatMap(({ name, type, declaration, default: fallback }): Json[] => {
    const { AllowedValues: allowed, MinValue: least = 1, MaxValue: most = 1, MinLength: length } = declaration
    const prefix = own(PREFIXES, /AWS::EC2::(\w+)::Id/.exec(type)?.[1] ?? '')
    const count = /List/.test(type) ? 3 : 1
    const one = (n: number) => (prefix ? `${prefix}-${new Seeded(name, String(n)).hex(17)}` : oneOf(name, n))
    const padded = ['standin', 'StandIn1', '1', 'a'].map((word) =>
      word.padEnd(isScalar(length) ? Number(length) : 0, word),
    )
    return [
      ...(fallback === undefined ? [] : [fallback]),
      ...(isList(allowed) ? allowed : []),
      ...(/number/i.test(type) ? [least, most] : [Array.from({ length: count }, (_, n) => one(n)).join()]),
      ...padded,
      ...COMMON_SHAPES,
    ]
  })
  const accepts = (parameter: Parameter, value: Json) => {
    try {
      parameter.resolve(value, (kind) => kind === 'exists' || '')
      return true
    } catch (error) {
      if (error instanceof InputError) return false
      throw error
    }
  }
  const value = candidates.find((candidate) => versions.every((parameter) => accepts(parameter, candidate)))
  const name = versions[0]?.name
  if (value === undefined) throw new InputError(`no stand-in fits the parameter ${name}; give it with -p ${name}=VALUE`)
  return value
}
