import { fingerprint, type Json, type JsonMap, mapValues, own } from '../../model/value.ts'
import { ANY_ATTRIBUTE, type Attribute } from '../../resource/facts.ts'
import type { Call } from '../../resource/handlers.ts'
import { FORMATS } from './formats.ts'
import { identifierPart, type Kind } from './identity.ts'
import { Seeded } from './seeded.ts'
import { privateIp, publicIp, type Subject, textAt } from './subject.ts'

type Invent = (random: Seeded, subject: Subject, service: string) => string

const host: Invent = (random, { region }, service) => `${random.word(12)}.${region}.${service}.amazonaws.com`

/** Matched against an attribute's name, in lower case and without separators. The first that fits decides. */
const LOOKS: readonly (readonly [RegExp, Invent])[] = [
  [/arns?$/, (random, { arn }) => `${arn}/${random.word(8)}`],
  [/ports?(list)?$/, (_, { props }) => textAt(props, 'Port') ?? '443'],
  [/ipv6cidr/, (random) => `2001:db8:${random.hex(4)}:${random.hex(2)}00::/56`],
  [/cidr(blocks?)?$/, (random) => `10.${random.byte(0)}.0.0/16`],
  [/macaddress$/, (random) => `fa:16:3e${random.hex(6).replace(/../g, ':$&')}`],
  [/(public|floating)ip(address)?$/, publicIp],
  [/(ip|ipaddress(es)?|firstaddress|ipv4)$/, privateIp],
  [/availabilityzones?$/, (_, { region }) => `${region}a`],
  [/hostedzone(name)?id$/, (random) => `Z${random.word(13).toUpperCase()}`],
  [/vpcid$/, (random) => `vpc-${random.hex(17)}`],
  [/ur[li]s?$/, (...parts) => `https://${host(...parts)}`],
  [/(address(es)?(list)?|endpoint|dns|dnsname|domainname|hostname|nameservers)$/, host],
  [/(time|date|timestamp|(creat|updat|modifi)ed(at|on))$/, () => new Date().toISOString()],
  [/(status|state)$/, () => 'ACTIVE'],
  [/(version|number|count|size|revision)$/, () => '1'],
]

function shapeOf({ schema }: Kind, name: string): 'scalar' | 'list' | 'map' {
  // Heat's attributes declare no kind, but its lists are named in the plural.
  return own(schema?.attributeKinds, name) ?? (/(?<!s|u)s$|_list$/.test(name) ? 'list' : 'scalar')
}

function identityValue(kind: Kind, subject: Subject, name: string): string | undefined {
  const resource = kind.facts.type.split('::').at(-1)?.toLowerCase() ?? ''
  const plain = name.toLowerCase().replace(resource, '')
  if (kind.schema?.primaryIdentifier.includes(name) || name === kind.schema?.name?.property)
    return identifierPart(kind, subject, name)
  return own({ arn: subject.arn, name: subject.name, id: subject.id, groupid: subject.id }, plain)
}

/** A value for every attribute that the type declares. Each follows from the instance and from its own `from`. */
export function attributesOf(kind: Kind, subject: Subject, call: Call): JsonMap {
  const { type, attributes } = kind.facts
  const written = own(FORMATS, type)?.attributes?.(subject)

  function invented(name: string, { from = [] }: Attribute): Json {
    const shape = shapeOf(kind, name)
    if (shape === 'map') {
      const parts = Object.entries(attributes).filter(([other]) => other.startsWith(`${name}.`))
      return Object.fromEntries(parts.map(([other, part]) => [other.slice(name.length + 1), valueOf(part, other)]))
    }
    const random = new Seeded(call.instanceId, name, ...from.map((key) => fingerprint(own(call.props, key))))
    const plain = name.toLowerCase().replace(/[._]/g, '')
    const invent = LOOKS.find(([pattern]) => pattern.test(plain))?.[1]
    const text = invent?.(random, subject, type.split('::')[1]?.toLowerCase() ?? '') ?? random.word(20)
    return shape === 'list' ? [text] : text
  }

  function valueOf(attribute: Attribute, name: string): Json {
    return (
      attribute.predict?.(call.props, call.stack) ??
      own(written, name) ??
      own(call.props, name) ??
      identityValue(kind, subject, name) ??
      invented(name, attribute)
    )
  }

  // Only a real provider knows which attributes a custom resource has.
  return mapValues({ ...attributes, [ANY_ATTRIBUTE]: kind.facts.otherAttributes }, valueOf)
}

/** The attributes that an update moves. The others keep their values, which may be those of a real resource. */
export function movedAttributes(kind: Kind, subject: Subject, call: Call, changed: ReadonlySet<string>): JsonMap {
  return mapValues(attributesOf(kind, subject, call), (value, name) => {
    const moves = own(kind.facts.attributes, name)?.from?.some((key) => changed.has(key))
    return moves || own(subject.earlier, name) === undefined ? value : undefined
  })
}
