import { DEFAULT_RETRY } from '../engine/drive.ts'
import { InputError } from '../model/errors.ts'
import type { Binding, LookupKind } from '../model/stack-context.ts'
import { type StackState, statesIn } from '../model/state.ts'
import type { Value } from '../model/value.ts'
import { Registry } from '../providers/registry.ts'
import { Lockstep } from '../providers/sandbox/lockstep.ts'
import { recordOnly } from '../providers/sandbox/resource.ts'
import { standInFor } from '../providers/sandbox/stand-ins.ts'
import { sandboxTarget } from '../providers/sandbox/target.ts'
import type { Facts } from '../resource/facts.ts'
import type { RunnableType } from '../resource/handlers.ts'
import type { Target, TargetServices } from '../resource/target.ts'
import { Batch } from '../store/batch.ts'
import { openScratch } from '../store/open.ts'
import type { Workspace } from './workspace.ts'

export interface StageSetting {
  factsOf(type: string): Promise<Facts | undefined>
  /** Of the stack that is copied. */
  readonly binding?: Binding
  /** What is known of the world outside without asking it. */
  recall?(kind: LookupKind, key: string): Promise<Value | undefined>
}

/** Has one target, under which every type but a nested stack is a record. */
class StageRegistry extends Registry {
  readonly lockstep = new Lockstep()
  readonly standIns = new Set<string>()
  readonly #services: TargetServices
  readonly #setting: StageSetting

  constructor(services: TargetServices, setting: StageSetting) {
    super(services, { plugins: [] })
    this.#services = services
    this.#setting = setting
  }

  override async target(): Promise<Target> {
    const setting = this.#setting
    const sandbox = sandboxTarget(this.#services, (type) => setting.factsOf(type))
    return {
      ...sandbox,
      bind: async (access) => setting.binding ?? sandbox.bind(access),
      lookup: async (kind, key, stack) => {
        if (kind === 'exists') return true
        const known = (await setting.recall?.(kind, key)) ?? (await sandbox.lookup?.(kind, key, stack))
        if (known !== undefined) return known
        if (kind === 'document') throw new InputError(`a rehearsal calls nothing real, so it cannot read ${key}`)
        this.standIns.add(`${kind === 'export' ? 'import' : kind} ${key}`)
        return standInFor(key)
      },
    }
  }

  override async type(_: string, name: string): Promise<RunnableType | undefined> {
    const facts = await this.#setting.factsOf(name)
    if (!facts) return undefined
    const { nesting } = facts
    return nesting ? { ...facts, nesting } : this.lockstep.paced(recordOnly(facts, this.#services.records))
  }
}

/** A workspace that lives in memory, and in which nothing real can be called. */
export type Stage = Workspace & { readonly registry: StageRegistry }

export async function withStage<T>(setting: StageSetting, work: (stage: Stage) => Promise<T>): Promise<T> {
  const store = await openScratch()
  try {
    return await work({
      store,
      location: 'memory',
      folder: '',
      registry: new StageRegistry({ records: store.records('sandbox'), folder: '' }, setting),
      retry: { ...DEFAULT_RETRY, firstDelayMs: 0 },
      running: new Set(),
      tenant: '',
      access: {},
      directory: process.cwd(),
    })
  } finally {
    await store.close()
  }
}

/** Writes a stack, and all that is nested in it, to the stage. */
export async function copyTo({ store, tenant }: Stage, root: StackState, binding: Binding): Promise<void> {
  const batch = new Batch()
  for (const { stack, instances, versions } of statesIn(root)) {
    const stackId = stack.id
    batch.stacks.set(stackId, { ...stack, tenant, binding })
    for (const instance of instances.values()) batch.instances.set(instance.id, { stackId, instance })
    for (const version of versions.values()) batch.versions.set(`${stackId} ${version.number}`, { stackId, version })
  }
  batch.closing = {}
  await store.commit(await store.leases.acquire(root.stack.id, root.stack.name, 0), batch)
  for (const { stack, stackPolicy } of statesIn(root))
    if (stackPolicy) await store.stacks.protect(stack.id, { stackPolicy: JSON.stringify(stackPolicy) })
}
