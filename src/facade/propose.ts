import { newState } from '../engine/new-state.ts'
import { answerKey, Outside, pendingAnswer } from '../engine/outside.ts'
import type { Services } from '../engine/run.ts'
import { InputError, Refusal } from '../model/errors.ts'
import type { Lookup } from '../model/stack-context.ts'
import {
  type Definition,
  type Settings,
  type StackState,
  type StackStatus,
  statesIn,
  type Tags,
  type Version,
} from '../model/state.ts'
import { type Json, type JsonMap, mapValues, own, type Props, type Value } from '../model/value.ts'
import { exportObstacles, exportsOf } from '../plan/exports.ts'
import type { World } from '../plan/goal.ts'
import type { Moves } from '../plan/moves.ts'
import { contextOf } from '../plan/nested.ts'
import type { Obstacle, Plan } from '../plan/plan.ts'
import { planDefinition } from '../plan/planner.ts'
import { plansIn, type StackPlan } from '../plan/stack-plan.ts'
import { readStackPolicy } from '../plan/stack-policy.ts'
import { finishPlan, viewOf } from '../plan/view.ts'
import type { TargetName } from '../providers/registry.ts'
import { PREVIOUS } from '../template/parameter-file.ts'
import { completeParameters } from '../template/parameters.ts'
import type { Document } from '../template/template.ts'
import { chooseTarget } from './choose-target.ts'
import { checkDeployable } from './deployable.ts'
import { documentReader } from './documents.ts'
import { type EnvironmentRequest, nextSource, underEnvironments } from './environments.ts'
import { type LoadedTemplate, loadTemplate, type TemplateInput } from './files.ts'
import { loadAsItIs, loadIdle } from './load.ts'
import { changesWith, planAgainstReality, type Reality, type RealityRequest } from './reality.ts'
import { LOCAL_KINDS, uploadsOf } from './uploads.ts'
import { accessFor, checkBinding, notesOn, servicesFor, type Workspace } from './workspace.ts'

export interface StackRequest extends RealityRequest, EnvironmentRequest {
  readonly stack: string
  /** Left out, the stack's present template. */
  readonly template?: TemplateInput | LoadedTemplate
  readonly parameters?: Readonly<Record<string, Json | typeof PREVIOUS>>
  /** A parameter that is left out keeps the value last given. With false it takes its default, as on AWS. */
  readonly keepParameters?: boolean
  /** These replace the stack's tags. Left out, the tags stay. */
  readonly tags?: Tags
  readonly target?: TargetName
  /** The new logical id by the old one. */
  readonly moves?: Moves
  /** Each that is left out stays as it was. */
  readonly settings?: Settings
  /** A stack policy, as JSON text, that stands in for the stack's own during this update. */
  readonly stackPolicyDuringUpdate?: string
  /** Plan even while an operation is under way. Such a plan is only to be looked at. */
  readonly whileBusy?: boolean
}

/** A plan, with all that it takes to carry it out. */
export interface Proposal {
  readonly plan: Plan
  readonly detail: StackPlan
  /** The instances that the plan took from what really exists. */
  readonly sightings: Reality['sightings']
  readonly state: StackState
  /** Of the stack's lease when its state was read. */
  readonly epoch: number
  readonly definition: Definition
  readonly answers: Props
  readonly obstacles: readonly (Obstacle & { readonly logicalId: string })[]
  /** Faults that AWS reports only once the operation has begun. */
  readonly lateFaults: readonly InputError[]
  readonly services: Services
  readonly folder: string | undefined
  readonly moves: Moves | undefined
  readonly stackPolicy: JsonMap | undefined
  readonly access: JsonMap
  /** Puts the local files that the plan rests on where the template now points. */
  upload(): Promise<void>
}

const ADVICE: Partial<Record<StackStatus, string>> = {
  UPDATE_ROLLBACK_FAILED:
    'Finish its rollback first: anneal rollback STACK, with --skip ID for a resource that cannot go back.',
  IMPORT_ROLLBACK_FAILED: 'Finish its rollback first: anneal rollback STACK.',
  ROLLBACK_FAILED: 'Delete it first.',
  DELETE_FAILED: 'Delete it again first.',
  DELETE_COMPLETE: 'Create a new one by its name.',
}

function givenParameters(request: StackRequest, document: Document, previous: Version | undefined): Props {
  const isKept = (name: string) =>
    request.keepParameters !== false &&
    document.parameters.has(name) &&
    (previous?.given.includes(name) || document.parameters.get(name)?.default === undefined)
  const kept = mapValues(previous?.parameters ?? {}, (value: Value, name) => (isKept(name) ? value : undefined))
  const given = mapValues(request.parameters ?? {}, (value, name) => {
    const found = value === PREVIOUS ? own(previous?.parameters, name) : value
    if (found !== undefined) return found
    const official = `Invalid input for parameter key ${name}. Cannot specify usePreviousValue as true for a parameter key not in the previous template`
    throw new InputError(`parameter ${name} has no previous value`, undefined, official)
  })
  return { ...kept, ...given }
}

export function checkStackName(name: string): void {
  if (!/^[A-Za-z][\w.-]{0,254}$/.test(name))
    throw new InputError(
      `the stack name ${JSON.stringify(name)} must start with a letter, and hold only letters, digits, "-", "_" and "."`,
    )
}

/** Answers as the world did for an earlier version. */
export function lookupIn(answers: Props | undefined): Lookup {
  return (kind, key) => own(answers, answerKey(kind, key)) ?? pendingAnswer(kind, key)
}

/** A missing export does not stop the plan: it is noted, and stands as unknown. */
function tolerant(world: World, missing: Set<string>): World {
  return {
    read: (source) => world.read(source),
    hasTypes: (names) => world.hasTypes(names),
    type: (name) => world.type(name),
    lookup(kind, key) {
      const value = world.lookup(kind, key)
      if (value !== undefined || kind !== 'export') return value
      missing.add(key)
      return pendingAnswer(kind, key)
    },
  }
}

/** Plans a request against the stack as it stands. It changes nothing. `answers` are lookups that are already made. */
export async function propose(workspace: Workspace, request: StackRequest, answers?: Props): Promise<Proposal> {
  const { store, tenant, registry } = workspace
  const read = documentReader()
  const loaded =
    request.template === undefined
      ? undefined
      : await underEnvironments(await loadTemplate(request.template, request.stack), request)
  if (loaded) read(loaded.source)

  const stored = await store.stacks.find(tenant, request.stack)
  // Heat takes a new update in place of the rest of a rollback.
  const isOpen = stored?.dialect === 'hot' && stored.status.endsWith('ROLLBACK_FAILED')
  const advice = stored && !isOpen && ADVICE[stored.status]
  if (advice)
    throw new Refusal(
      'wrong-status',
      `The stack ${stored.name} is ${stored.status}. ${advice.replace('STACK', stored.name)}`,
    )
  if (!stored) checkStackName(request.stack)
  const existing = stored && (await (request.whileBusy ? loadAsItIs : loadIdle)(workspace, stored))
  const previous = existing?.state.versions.get(existing.state.stack.version)
  const source = nextSource(loaded?.source, previous?.source)
  if (!source) throw new Refusal('not-found', `There is no stack named ${request.stack}.`)

  const document = read(source)
  if (stored && stored.dialect !== document.dialect)
    throw new InputError(
      `the stack ${stored.name} was made from a ${stored.dialect} template, and ${source.file} is ${document.dialect}`,
    )
  const given = givenParameters(
    {
      ...request,
      parameters: { ...mapValues(loaded?.parameters ?? {}, (value: Json) => value), ...request.parameters },
    },
    document,
    previous,
  )
  const settings = { ...previous?.settings, ...mapValues({ ...request.settings }, (value) => value) }
  const definition: Definition = {
    source,
    parameters: completeParameters(document, given),
    given: Object.keys(given),
    tags: request.tags ?? loaded?.cdk?.tags ?? previous?.tags ?? {},
    settings,
  }
  const access = accessFor(workspace, settings)
  const folder = loaded?.folder

  const target =
    stored?.binding.target ??
    request.target ??
    (loaded?.cdk ? 'aws' : await chooseTarget(registry, definition, folder, read))
  if (stored) await checkBinding(workspace, stored, access, request.target)
  const services = await servicesFor(workspace, target, read)
  if (settings.rollbackTriggers?.alarms.length && !services.firingAlarm && target !== 'sandbox')
    throw new InputError(`the ${target} target has no alarms to watch`)
  if (settings.notificationTopics?.length && !services.notify && target !== 'sandbox')
    throw new InputError(`the ${target} target has no topics to notify`)
  const state =
    existing?.state ??
    newState({
      name: request.stack,
      tenant,
      dialect: document.dialect,
      binding: await (await registry.target(target)).bind(access),
      directory: folder ?? workspace.directory,
    })

  const context = contextOf(state.stack, definition, access)
  const uploads = await uploadsOf(loaded, await registry.target(target), context)
  // Without a new template there is no folder either, so the files that the old one named are used again.
  const documents = loaded
    ? {}
    : mapValues(previous?.answers ?? {}, (value: Value, key) =>
        LOCAL_KINDS.some((kind) => key.startsWith(answerKey(kind, ''))) ? value : undefined,
      )
  const world = new Outside(
    {
      read,
      type: (name) => services.type(name),
      lookup: (kind, key) => uploads.lookup(kind, key) ?? services.lookup(kind, key, context, folder),
    },
    { ...documents, ...answers },
  )
  await world.loadTypes([
    ...document.types,
    ...statesIn(state).flatMap(({ instances }) => Array.from(instances.values(), ({ type }) => type)),
  ])

  const { moves, stackPolicyDuringUpdate } = request
  const stackPolicy =
    stackPolicyDuringUpdate === undefined ? state.stackPolicy : readStackPolicy(stackPolicyDuringUpdate)
  const missingExports = new Set<string>()
  const planOnce = () =>
    world.settle(() => {
      missingExports.clear()
      const planSettings = {
        world: tolerant(world, missingExports),
        lookupBefore: lookupIn(previous?.answers),
        moves,
        exports: new Map(),
      }
      return planDefinition(definition, context, planSettings, { state, prefix: '', stackPolicy })
    }) as Promise<StackPlan>
  const reality = await planAgainstReality({ state, services, access, plan: planOnce }, request)
  const { detail, sightings } = reality
  const plans = plansIn(detail)
  checkDeployable(plans, moves)

  const exported = plans.flatMap((plan) => exportsOf(plan.goal.inputs.stack, plan.outputs))
  const obstacles = [
    ...detail.obstacles,
    ...exportObstacles(exported, await store.exports.standing(state.stack, exported)),
  ]
  const missing = Array.from(
    missingExports,
    (name) =>
      new InputError(
        `no stack exports ${name}`,
        document.locator.position(Math.max(source.text.indexOf(name), 0)),
        `No export named ${name} found`,
      ),
  )
  const action = request.imports ? 'import' : previous && stored?.status !== 'ROLLBACK_COMPLETE' ? 'update' : 'create'
  const plan = finishPlan({
    stack: state.stack.name,
    target,
    action,
    ...viewOf(detail),
    changes: changesWith(reality),
    ...(request.imports && { unchanged: detail.resources.size - sightings.length }),
    blockers: obstacles,
    notes: notesOn(target),
  })
  return {
    plan,
    detail,
    sightings,
    state,
    epoch: existing?.epoch ?? 0,
    definition,
    answers: world.answers,
    obstacles,
    lateFaults: [...detail.lateFaults, ...missing],
    services,
    folder,
    moves,
    stackPolicy,
    access,
    upload: uploads.upload,
  }
}
