import { Redactor } from '../model/redactor.ts'
import type { StackContext } from '../model/stack-context.ts'
import { type Instance, lastDesired } from '../model/state.ts'
import { own } from '../model/value.ts'
import type { ResourceType, RunnableType } from '../resource/handlers.ts'
import { type Expression, operandsOf } from '../template/expression.ts'
import type { Template } from '../template/template.ts'
import { callFor, Sealer } from './invoke.ts'

// Some attributes move when other resources do: a port's device, a volume's status. Those are read afresh.

const READ_TIMEOUT_MS = 30_000

function attributesIn(expression: Expression): [logicalId: string, attribute: string][] {
  const name = expression.kind === 'resource' && expression.attribute?.kind === 'literal' && expression.attribute.value
  if (expression.kind === 'resource' && typeof name === 'string') return [[expression.logicalId, name]]
  return operandsOf(expression).flatMap(attributesIn)
}

/** An instance with the named attributes as they are now. */
export async function reread(
  type: ResourceType,
  instance: Instance,
  names: readonly string[],
  stack: StackContext,
): Promise<Instance> {
  const applied = lastDesired(instance)
  const call = callFor(type, instance, applied, {
    stack,
    token: instance.id,
    repeated: false,
    startedAt: Date.now(),
    rollingBack: false,
    signal: AbortSignal.timeout(READ_TIMEOUT_MS),
    signals: () => [],
    report: () => {},
  })
  const live = new Sealer(type, [applied], new Redactor()).attributes((await type.read(call)) ?? {})
  const fresh = Object.entries(live).filter(([name]) => names.includes(name))
  return { ...instance, attributes: { ...instance.attributes, ...Object.fromEntries(fresh) } }
}

/** The instances of which the outputs read such an attribute, as they are now. One that cannot be read is left out. */
export async function withLiveAttributes(
  { outputs }: Template,
  current: (logicalId: string) => Instance | undefined,
  typeOf: (name: string) => RunnableType | undefined,
  stack: StackContext,
): Promise<Instance[]> {
  const wanted = new Map<Instance, { type: ResourceType; names: string[] }>()
  for (const [logicalId, name] of outputs.flatMap(({ value }) => attributesIn(value))) {
    const instance = current(logicalId)
    const type = instance?.applied && typeOf(instance.type)
    const attribute = own(type?.attributes, name)
    if (instance && type && 'read' in type && attribute && attribute.from === undefined)
      wanted.set(instance, { type, names: [...(wanted.get(instance)?.names ?? []), name] })
  }
  const reads = Array.from(wanted, ([instance, { type, names }]) => reread(type, instance, names, stack))
  return (await Promise.allSettled(reads)).flatMap((read) => (read.status === 'fulfilled' ? read.value : []))
}
