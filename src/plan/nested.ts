import { InputError } from '../model/errors.ts'
import type { StackContext } from '../model/stack-context.ts'
import type { Definition, Desired, Instance, Output, Stack, StackState } from '../model/state.ts'
import { fingerprint, type JsonMap, type Props } from '../model/value.ts'
import type { Nesting } from '../resource/facts.ts'
import { LIMITS } from '../template/limits.ts'
import { completeParameters } from '../template/parameters.ts'
import type { ResourceTemplate } from '../template/template.ts'
import type { Goal, World } from './goal.ts'

/** The definition of the stack that a resource nests; `undefined` while its template is not known. */
export function childDefinition(
  parent: Goal,
  resource: ResourceTemplate,
  path: string,
  nesting: Nesting,
  desired: Desired,
  world: Pick<World, 'read'>,
  existing: { readonly holder: Instance; readonly state: StackState } | undefined,
): Definition | undefined {
  const { locator } = parent.template
  if (path.split('/').length > LIMITS.nestedStacks)
    throw locator.error(resource.at, `stacks are nested more than ${LIMITS.nestedStacks} levels deep`)
  try {
    const { stack, versions } = existing?.state ?? {}
    const stable = stack && versions?.get(stack.stableVersion ?? stack.version)
    const child = nesting.child(desired.props, {
      parent: parent.definition.source,
      lookup: parent.inputs.lookup,
      logicalId: resource.logicalId,
      line: locator.position(resource.at).line,
      desired,
      previous: existing &&
        stable && { ...stable, id: existing.state.stack.id, attributes: existing.holder.attributes },
    })
    if (!child) return undefined
    const { source, parameters } = child
    const { tags, settings } = parent.definition
    const document = world.read(source)
    if (document.dialect !== parent.document.dialect)
      throw new InputError(`a ${parent.document.dialect} template cannot nest a ${document.dialect} one`)
    return {
      source,
      parameters: completeParameters(document, parameters),
      given: Object.keys(parameters),
      tags: { ...tags, ...child.tags },
      settings: {
        notificationTopics: child.notificationTopics ?? settings.notificationTopics,
        roleArn: settings.roleArn,
        capabilities: settings.capabilities,
      },
    }
  } catch (error) {
    throw error instanceof InputError && !error.at ? locator.error(resource.at, error.reason, error.official) : error
  }
}

export function outputValues(outputs: readonly Output[]): Props {
  return Object.fromEntries(outputs.map(({ name, value }) => [name, value]))
}

export function isSameDefinition(a: Definition | undefined, b: Definition): boolean {
  const rest = ({ source, parameters, given, tags, settings }: Definition) =>
    fingerprint([source.environment ?? null, parameters, given.toSorted(), tags, JSON.stringify(settings)])
  return a !== undefined && a.source.text === b.source.text && rest(a) === rest(b)
}

export function contextOf(
  stack: Pick<Stack, 'id' | 'name' | 'binding' | 'directory'>,
  definition: Definition | undefined,
  access: JsonMap,
): StackContext {
  const { id, name, binding, directory } = stack
  return { id, name, binding, directory, notificationTopics: definition?.settings.notificationTopics ?? [], access }
}

/** The instance whose nested stack a logical id goes on with. Unlike a plain resource, one that failed is kept. */
export function holderOf(instances: readonly Instance[], type: string): Instance | undefined {
  const ofType = instances.filter((instance) => instance.type === type)
  return ofType.find((instance) => instance.current) ?? ofType.find((instance) => instance.stableId !== undefined)
}
