import { InputError } from '../model/errors.ts'
import { didYouMean } from '../model/suggest.ts'
import { own } from '../model/value.ts'
import type { Facts } from '../resource/facts.ts'
import type { ResourceType, RunnableType } from '../resource/handlers.ts'
import type { Target, TargetServices } from '../resource/target.ts'
import { withCreationPolicy } from './builtin/creation-policy.ts'
import { BUILTIN_TYPES } from './builtin/index.ts'

export const TARGETS = ['local', 'aws', 'openstack', 'sandbox'] as const
export type TargetName = (typeof TARGETS)[number]

const isCustom = (name: string) => name.startsWith('Custom::') || name === 'AWS::CloudFormation::CustomResource'

/** What anneal knows of a type, under any target, with no credentials. */
export async function factsOf(name: string, plugins: readonly ResourceType[] = []): Promise<Facts | undefined> {
  const known = plugins.find(({ type }) => type === name) ?? (await own(BUILTIN_TYPES, name)?.())
  if (known) return known
  if (name.startsWith('Local::'))
    return (await import('./local/target.ts')).localTypes('').find(({ type }) => type === name)
  if (name.startsWith('OS::')) return (await import('./openstack/target.ts')).openstackTarget().type(name)
  if (isCustom(name)) return (await import('./aws/custom/facts.ts')).customFacts(name)
  return (await import('../catalog/index.ts')).awsFacts(name)
}

export interface RegistryOptions {
  readonly plugins: readonly ResourceType[]
  /** A folder confines the `Local::` types to it, and false refuses them. */
  readonly local?: string | false
}

/** Finds the target of a stack, and the type of a resource under it. Each is loaded on first use. */
export class Registry {
  readonly #services: TargetServices
  readonly #options: RegistryOptions
  readonly #targets = new Map<string, Promise<Target>>()

  constructor(services: TargetServices, options: RegistryOptions) {
    this.#services = services
    this.#options = options
  }

  /** The target that these types ask for; `undefined` when they work under any. */
  targetFor(types: Iterable<string>): TargetName | undefined {
    const bound = [...types].filter((name) => !this.#plugin(name) && !own(BUILTIN_TYPES, name))
    if (bound.some((name) => name.startsWith('OS::'))) return 'openstack'
    if (bound.some((name) => name.startsWith('Local::'))) return 'local'
    return bound.some((name) => /^(AWS|Alexa)::/.test(name) || isCustom(name)) ? 'aws' : undefined
  }

  target(name: string): Promise<Target> {
    const target = this.#targets.get(name) ?? this.#load(name)
    this.#targets.set(name, target)
    return target
  }

  async type(target: string, name: string): Promise<RunnableType | undefined> {
    const builtin = await own(BUILTIN_TYPES, name)?.(this.#services.records)
    if (builtin) return builtin
    if (target === 'local' && this.#options.local === false && name.startsWith('Local::')) {
      throw new InputError(
        `${name} would act on the server's own machine, which is allowed only with --allow-local DIR`,
      )
    }
    const type =
      (target === 'sandbox' ? undefined : this.#plugin(name)) ?? (await (await this.target(target)).type(name))
    return type && withCreationPolicy(type)
  }

  #plugin(name: string): ResourceType | undefined {
    return this.#options.plugins.find(({ type }) => type === name)
  }

  async #load(name: string): Promise<Target> {
    const { plugins, local } = this.#options
    switch (name) {
      case 'local':
        return (await import('./local/target.ts')).localTarget(this.#services, local || undefined)
      case 'aws':
        return (await import('./aws/target.ts')).awsTarget()
      case 'openstack':
        return (await import('./openstack/target.ts')).openstackTarget(this.#services.records)
      case 'sandbox':
        return (await import('./sandbox/target.ts')).sandboxTarget(this.#services, (type) => factsOf(type, plugins))
      default:
        throw new InputError(`there is no target ${name}.${didYouMean(name, TARGETS)}`)
    }
  }
}
