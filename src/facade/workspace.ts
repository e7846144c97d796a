import { resolve } from 'node:path'
import type { RetryPolicy } from '../engine/drive.ts'
import type { Running } from '../engine/launch.ts'
import type { Services } from '../engine/run.ts'
import { InputError, Refusal } from '../model/errors.ts'
import { isUrl } from '../model/source.ts'
import type { Binding, LookupKind, StackContext } from '../model/stack-context.ts'
import type { Settings, Stack } from '../model/state.ts'
import type { JsonMap, Value } from '../model/value.ts'
import type { Registry } from '../providers/registry.ts'
import type { StoredStack } from '../store/stacks.ts'
import type { Store } from '../store/store.ts'
import { documentReader } from './documents.ts'
import { readTextIfAny } from './files.ts'

/** What every part of the facade works with: the state, the targets, and who is asking. */
export interface Workspace {
  readonly store: Store
  /** Where the state is, for messages. */
  readonly location: string
  /** Where this machine keeps what is its own: its name as a host, and the logs of its processes. */
  readonly folder: string
  readonly registry: Registry
  readonly retry: RetryPolicy
  /** The operations that this process is carrying out. */
  readonly running: Set<Running>
  /** Told of each operation that this process begins or resumes. */
  readonly observe?: (running: Running) => void
  readonly tenant: string
  /** How the caller acts on the target. */
  readonly access: JsonMap
  /** Where relative paths start, for a template that is not in a folder. */
  readonly directory: string
}

export async function findStack({ store, tenant }: Workspace, name: string, open = false): Promise<StoredStack> {
  const stack = await store.stacks.find(tenant, name, open)
  if (!stack) throw new Refusal('not-found', `There is no stack named ${name}.`)
  return stack
}

export function accessFor({ access }: Workspace, settings: Settings | undefined): JsonMap {
  return settings?.roleArn === undefined ? access : { ...access, roleArn: settings.roleArn }
}

function describe({ target, account, region, endpoint }: Binding): string {
  return target === 'local'
    ? `the local target on ${endpoint}`
    : `${target} account ${account} in ${region}${endpoint ? ` at ${endpoint}` : ''}`
}

/** Refuses a run that points elsewhere than the stack is bound. */
export async function checkBinding(
  { registry }: Workspace,
  stack: Stack,
  access: JsonMap,
  target = stack.binding.target,
): Promise<void> {
  const now =
    target === stack.binding.target
      ? describe(await (await registry.target(target)).bind(access))
      : `the ${target} target`
  if (now !== describe(stack.binding))
    throw new Refusal(
      'wrong-target',
      `The stack ${stack.name} is bound to ${describe(stack.binding)}, and this run points at ${now}.`,
    )
}

export function readDocument(folder: string | undefined, path: string): Promise<string | undefined> {
  if (folder === undefined)
    throw new InputError(`${path} is not an S3 URL, and this template was not read from a folder`)
  return readTextIfAny(resolve(folder, path), path)
}

/** Under every target, a URL can only name an object in S3, which is read with the AWS SDK's own settings. */
export async function readFromS3(
  { registry, access, directory }: Workspace,
  url: string,
  stack?: StackContext,
): Promise<string | undefined> {
  const aws = await registry.target('aws')
  const context =
    stack?.binding.target === 'aws'
      ? stack
      : { id: '', name: '', binding: await aws.bind(access), directory, notificationTopics: [], access }
  const text = await aws.lookup?.('document', url, context)
  return typeof text === 'string' ? text : undefined
}

/** What the engine and the planner need of one target. */
export async function servicesFor(
  workspace: Workspace,
  targetName: string,
  read = documentReader(),
): Promise<Services> {
  const { store, registry, retry, tenant } = workspace
  const target = await registry.target(targetName)

  async function fromOwnStacks(kind: LookupKind, key: string, { binding }: StackContext): Promise<Value | undefined> {
    if (kind === 'export') return (await store.exports.get({ tenant, binding }, key))?.value
    if (kind !== 'stack-output') return undefined
    const slash = key.lastIndexOf('/')
    const stack = await store.stacks.find(tenant, key.slice(0, slash), true)
    return stack && describe(stack.binding) === describe(binding)
      ? stack.outputs.find(({ name }) => name === key.slice(slash + 1))?.value
      : undefined
  }

  return {
    store,
    retry,
    read,
    type: (name) => registry.type(targetName, name),
    async lookup(kind, key, stack, folder) {
      if (kind === 'document') return isUrl(key) ? readFromS3(workspace, key, stack) : readDocument(folder, key)
      return (await fromOwnStacks(kind, key, stack)) ?? target.lookup?.(kind, key, stack)
    },
    firingAlarm: target.firingAlarm?.bind(target),
    notify: target.notify?.bind(target),
  }
}

/** What every output about a stack has to say of its target. */
export function notesOn(target: string): string[] {
  return target === 'sandbox' ? ['This is the sandbox: nothing real is made or changed.'] : []
}
