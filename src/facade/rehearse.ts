import { answerKey } from '../engine/outside.ts'
import { InputError, Refusal } from '../model/errors.ts'
import type { LookupKind } from '../model/stack-context.ts'
import type { StackEvent, StackStatus } from '../model/state.ts'
import { didYouMean } from '../model/suggest.ts'
import { type Json, own } from '../model/value.ts'
import { exportObstacles, exportsOf } from '../plan/exports.ts'
import { ungiven, valuesFor } from '../plan/offline/guesses.ts'
import { strangerFacts } from '../plan/offline/strangers.ts'
import type { Plan } from '../plan/plan.ts'
import { isSettled, plansIn } from '../plan/stack-plan.ts'
import { finishPlan } from '../plan/view.ts'
import { factsOf } from '../providers/registry.ts'
import { standInValue } from '../providers/sandbox/stand-ins.ts'
import type { Parameter } from '../template/template.ts'
import { apply, begin } from './apply.ts'
import { documentReader } from './documents.ts'
import { loadEarlier } from './earlier.ts'
import { underEnvironments } from './environments.ts'
import { type LoadedTemplate, loadTemplate } from './files.ts'
import { loadIdle } from './load.ts'
import { checkDeclared, type OfflineRequest } from './offline.ts'
import { type Proposal, propose, type StackRequest } from './propose.ts'
import { copyTo, type Stage, withStage } from './stage.ts'
import { type TimelineStep, timelineOf } from './timeline.ts'
import { findStack, type Workspace } from './workspace.ts'

export interface RehearsalOptions {
  /** The resource that is to fail, as in `Child/Id`. */
  readonly fail?: string
  readonly maxInterruptions?: number
}

export interface Rehearsal {
  readonly plan: Plan
  /** Absent when nothing was played: the plan is blocked, or there is nothing to do. */
  readonly status?: StackStatus
  readonly reason?: string
  /** Nothing failed but what was told to. */
  readonly asExpected: boolean
  readonly timeline: readonly TimelineStep[]
  readonly notes: readonly string[]
}

const NOTICE = 'This is a rehearsal on a sandbox copy: nothing real is made or changed.'
const TOLD_TO_FAIL = 'The rehearsal made it fail'

function notesOn({ registry: { standIns } }: Stage, { changes }: Plan): string[] {
  const names = [...standIns].sort()
  const listed = names.length > 6 ? `${names.slice(0, 6).join(', ')} and ${names.length - 6} more` : names.join(', ')
  const hasDoubt = changes.some(({ certain, effect }) => !certain && effect === 'replacement')
  return [
    NOTICE,
    listed && `Stand-ins were used for ${listed}.`,
    hasDoubt ? 'A replacement that only the real service can decide on is played as an update in place.' : '',
  ].filter(Boolean)
}

async function play(
  stage: Stage,
  proposal: Proposal,
  { fail, maxInterruptions }: RehearsalOptions,
): Promise<Rehearsal> {
  const { plan, detail, lateFaults } = proposal
  if (lateFaults[0]) throw lateFaults[0]
  const changed = plan.changes.map(({ logicalId }) => logicalId)
  const victim = plan.changes.find(({ logicalId }) => logicalId === fail)
  if (fail !== undefined && !victim)
    throw new InputError(`this update does not change ${fail}, so it cannot fail.${didYouMean(fail, changed)}`)
  if (plan.blockers.length > 0 || (plan.action === 'update' && isSettled(detail)))
    return { plan, asExpected: plan.blockers.length === 0, timeline: [], notes: notesOn(stage, plan) }

  const { lockstep } = stage.registry
  const events: (StackEvent & { tick: number })[] = []
  const paths = new Map<string, string>()
  let hasFailed = false
  lockstep.faultOf = ({ stack, logicalId, rollingBack }, handler) => {
    const path = paths.get(`${stack.id} ${logicalId}`)
    const isHit = path === fail || path?.startsWith(`${fail}/`)
    if (!victim || rollingBack || !isHit || (handler === 'delete') !== (victim.action === 'remove')) return undefined
    hasFailed = true
    return TOLD_TO_FAIL
  }
  const operation = await apply(stage, proposal, { allowDataLoss: changed, maxInterruptions })
  for await (const event of operation) {
    lockstep.stir()
    paths.set(`${event.stackId} ${event.logicalId}`, event.path)
    events.push({ ...event, tick: lockstep.tick })
  }
  const { status, reason, succeeded } = await operation.result
  if (victim && !hasFailed && succeeded)
    throw new InputError(`this update makes no call for ${fail}, so it cannot fail`)
  const asExpected = status.endsWith('_COMPLETE') && (succeeded || reason?.includes(TOLD_TO_FAIL) === true)
  return { plan, status, reason, asExpected, timeline: timelineOf(events), notes: notesOn(stage, plan) }
}

/** Plays an update on a copy of a stack. The workspace is only read. */
export async function rehearseStack(
  workspace: Workspace,
  request: StackRequest & RehearsalOptions,
): Promise<Rehearsal> {
  const { store, registry } = workspace
  const { state } = await loadIdle(workspace, await findStack(workspace, request.stack))
  const { stack } = state
  if (request.target && request.target !== stack.binding.target)
    throw new Refusal('wrong-target', `The stack ${stack.name} is bound to the ${stack.binding.target} target.`)
  const binding = { ...stack.binding, target: 'sandbox' }
  const recall = async (kind: LookupKind, key: string) => {
    const exported = kind === 'export' ? await store.exports.get(stack, key) : undefined
    return exported?.value ?? own(state.versions.get(stack.version)?.answers, answerKey(kind, key))
  }
  const setting = { binding, recall, factsOf: (type: string) => registry.type(stack.binding.target, type) }
  return withStage(setting, async (stage) => {
    await copyTo(stage, state, binding)
    const proposal = await propose(stage, { ...request, target: undefined })
    // The stacks that import from this one were not copied.
    const exported = plansIn(proposal.detail).flatMap(({ goal, outputs }) => exportsOf(goal.inputs.stack, outputs))
    const inUse = exportObstacles(exported, await store.exports.standing(stack, exported))
    const plan = finishPlan({ ...proposal.plan, blockers: [...proposal.plan.blockers, ...inUse] })
    return play(stage, { ...proposal, plan }, request)
  })
}

/** Makes a stack from the old template in a sandbox, and plays the update on that. It needs no state. */
export async function rehearseOffline(request: OfflineRequest & RehearsalOptions): Promise<Rehearsal> {
  const { plugins, tags, moves } = request
  const read = documentReader()
  const now = await underEnvironments(await loadTemplate(request.template, request.stack), request)
  const found = await loadEarlier(request, now)
  const then = found && (await underEnvironments(found, request, request.fromGit !== undefined))
  const given = { ...now.parameters, ...request.parameters }
  const documents = (then ? [now, then] : [now]).map(({ source }) => read(source))
  checkDeclared(documents, given)
  const { open } = ungiven(documents, given)

  return withStage(
    { factsOf: async (type) => (await factsOf(type, plugins)) ?? strangerFacts(type) },
    async (stage) => {
      const standIn = ({ name }: Parameter): Json => {
        stage.registry.standIns.add(`parameter ${name}`)
        return standInValue(documents.flatMap(({ parameters }) => parameters.get(name) ?? []))
      }
      const requestFor = (template: LoadedTemplate) => ({
        stack: 'rehearsal',
        target: 'sandbox' as const,
        template,
        parameters: valuesFor(read(template.source), given, open, standIn),
      })
      if (then) {
        const { succeeded, reason } = await (
          await begin(stage, await propose(stage, requestFor(then)), { rollback: false })
        ).result
        if (!succeeded) throw new InputError(`cannot make a stack from ${then.source.file} to rehearse on. ${reason}`)
      }
      return play(stage, await propose(stage, { ...requestFor(now), tags, moves }), request)
    },
  )
}
