import type { AwsSchema } from '../../catalog/index.ts'
import { own } from '../../model/value.ts'
import type { Facts } from '../../resource/facts.ts'
import type { Call } from '../../resource/handlers.ts'
import { FORMATS } from './formats.ts'
import { Seeded } from './seeded.ts'
import { type Subject, textAt } from './subject.ts'

/** A type as the sandbox knows it. Only AWS's types have a schema. */
export interface Kind {
  readonly facts: Facts
  readonly schema: AwsSchema | undefined
}

function nameOf({ schema }: Kind, call: Call): string {
  const { property = '', maxLength = 64, lowercase } = schema?.name ?? {}
  const given = textAt(call.props, property)
  if (given !== undefined) return lowercase ? given.toLowerCase() : given
  const suffix = call.props.FifoQueue === true || call.props.FifoTopic === true ? '.fifo' : ''
  return call.generateName({ maxLength: maxLength - suffix.length, lowercase }) + suffix
}

function arnOf({ facts, schema }: Kind, subject: Omit<Subject, 'arn'>): string {
  const { props, partition, region, account, name, id } = subject
  const written = own(FORMATS, facts.type)?.arn?.(subject)
  if (written) return `arn:${partition}:${written}`
  const [, service, resource] = facts.type.toLowerCase().split('::')
  if (!schema?.arnTemplate) return `arn:${partition}:${service}:${region}:${account}:${resource}/${name}/${id}`

  const isKnownByName = String(schema.refIdentifier) === schema.name?.property
  const ownVariable = schema.arnTemplate.lastIndexOf('${')
  return schema.arnTemplate.replace(/\$\{(\w+)\}/g, (_, variable: string, at: number) => {
    const place = own({ Partition: partition, Region: region, Account: account }, variable)
    if (place !== undefined || at !== ownVariable) return place ?? textAt(props, variable) ?? id
    if (variable.endsWith('WithPath')) return (textAt(props, 'Path') ?? '/').slice(1) + name
    if (variable.endsWith('WithoutLeadingSlash')) return name.replace(/^\//, '')
    return isKnownByName || variable.includes('Name') ? name : id
  })
}

export function subjectOf(kind: Kind, call: Call, earlier: Subject['earlier'] = {}): Subject {
  const random = new Seeded(call.instanceId)
  const id = own(FORMATS, kind.facts.type)?.id?.(random) ?? (kind.schema ? random.word(10) : random.uuid())
  const subject = { ...call.stack.binding, props: call.props, random, id, name: nameOf(kind, call), earlier }
  return { ...subject, arn: arnOf(kind, subject) }
}

/** The value of one part of a type's identifier. */
export function identifierPart({ schema }: Kind, subject: Subject, key: string): string {
  if (key === schema?.name?.property) return subject.name
  return (
    textAt(subject.props, key) ?? (/arn$/i.test(key) ? subject.arn : key.endsWith('Name') ? subject.name : subject.id)
  )
}

export function physicalIdOf(kind: Kind, subject: Subject, call: Call): string {
  const { facts, schema } = kind
  const predicted = facts.id?.predict?.(call.props, call.stack)
  const stated = typeof predicted === 'string' ? predicted : own(FORMATS, facts.type)?.ref?.(subject)
  if (stated !== undefined) return stated
  const ref = schema?.refIdentifier.map((key) => identifierPart(kind, subject, key)).join('|') ?? ''
  // An id made of nothing but properties that two objects may share would not tell a replacement from its original.
  const isDistinct = [subject.id, subject.name, subject.arn].some((part) => ref.includes(part))
  return isDistinct ? ref : subject.id
}
