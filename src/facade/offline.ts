import { Outside, pendingAnswer } from '../engine/outside.ts'
import { InputError } from '../model/errors.ts'
import { isUrl, type Source } from '../model/source.ts'
import type { LookupKind, StackContext } from '../model/stack-context.ts'
import type { Tags } from '../model/state.ts'
import { didYouMean } from '../model/suggest.ts'
import type { Json, Props } from '../model/value.ts'
import type { World } from '../plan/goal.ts'
import type { Moves } from '../plan/moves.ts'
import { answerOf, type Comparison } from '../plan/offline/answer.ts'
import { ungiven, withUnknown } from '../plan/offline/guesses.ts'
import { imagine, NOWHERE } from '../plan/offline/imagine.ts'
import { withNewEntries } from '../plan/offline/mappings.ts'
import { restsOn } from '../plan/offline/reach.ts'
import { notesOnStrangers, strangerFacts } from '../plan/offline/strangers.ts'
import type { Plan } from '../plan/plan.ts'
import { planDefinition } from '../plan/planner.ts'
import type { StackPlan } from '../plan/stack-plan.ts'
import { finishPlan } from '../plan/view.ts'
import { factsOf } from '../providers/registry.ts'
import type { Facts } from '../resource/facts.ts'
import type { ResourceType } from '../resource/handlers.ts'
import type { Expression } from '../template/expression.ts'
import type { Document, Template } from '../template/template.ts'
import { documentReader } from './documents.ts'
import { loadEarlier, type TemplateEdit } from './earlier.ts'
import { type EnvironmentRequest, underEnvironments } from './environments.ts'
import { type LoadedTemplate, loadTemplate } from './files.ts'

export interface OfflineRequest extends TemplateEdit, EnvironmentRequest {
  /** Each applies to whichever template declares it. */
  readonly parameters?: Readonly<Record<string, Json>>
  /** The stack's tags after the update. It is taken to have had none. */
  readonly tags?: Tags
  /** The new logical id by the old one. */
  readonly moves?: Moves
  /** What is known of the running stack beside its template. Its parameter values stay unless new ones are given. */
  readonly running?: {
    readonly parameters: Props
    readonly tags: Tags
    readonly stack: Pick<StackContext, 'id' | 'name' | 'binding'>
  }
  /** Your own resource types. */
  readonly plugins?: readonly ResourceType[]
}

/** One version of a template, in a world that has nothing but the files beside it. */
class Side {
  readonly document: Document
  readonly world: World
  /** The files that a HOT template names and that are not there. They often come with the request to deploy it. */
  readonly missing = new Set<string>()
  readonly #loaded: LoadedTemplate
  readonly #outside: Outside<Facts>
  /** Compiled with every parameter unknown. */
  #open: Template | undefined

  constructor(
    loaded: LoadedTemplate,
    read: (source: Source) => Document,
    types: Map<string, Facts | undefined>,
    plugins?: readonly ResourceType[],
  ) {
    const { files } = loaded
    const lookup = async (kind: LookupKind, key: string) => {
      if (kind !== 'zip' && kind !== 'file') {
        const text = await files?.text(key)
        if (text !== undefined || this.document.dialect !== 'hot') return text
        this.missing.add(key)
        return pendingAnswer(kind, key)
      }
      const { placeOf } = await import('../packaging/assets.ts')
      // What a build makes is often missing from a checkout.
      return (await placeOf(files, key, kind, { account: 'ACCOUNT', region: 'REGION' })) ?? pendingAnswer(kind, key)
    }
    const type = async (name: string) => types.set(name, types.get(name) ?? (await factsOf(name, plugins))).get(name)
    const outside = new Outside({ read, type, lookup })
    const isLocal = (kind: LookupKind, key: string) =>
      files && ['document', 'zip', 'file'].includes(kind) && !isUrl(key)
    this.#loaded = loaded
    this.#outside = outside
    this.document = read(loaded.source)
    this.world = {
      read,
      hasTypes: (names) => outside.hasTypes(names),
      type: (name) => types.get(name),
      lookup: (kind, key) => (isLocal(kind, key) ? outside.lookup(kind, key) : pendingAnswer(kind, key)),
    }
  }

  mappings(): Expression | undefined {
    const parameters = withUnknown(this.document, {}, new Set(this.document.parameters.keys()))
    this.#open ??= this.document.compile({ parameters, stack: NOWHERE, lookup: pendingAnswer })
    return this.#open.mappings
  }

  async plan(
    parameters: Props,
    earlier?: { side: Side; plan: StackPlan },
    { tags, moves, running }: Partial<OfflineRequest> = {},
  ): Promise<StackPlan> {
    const { source, cdk } = this.#loaded
    const definition = { source, parameters, given: [], tags: tags ?? cdk?.tags ?? running?.tags ?? {}, settings: {} }
    const state = earlier && imagine(earlier.plan)
    const lookupBefore = earlier?.side.world.lookup ?? pendingAnswer
    const settings = { world: this.world, lookupBefore, moves, strangerType: strangerFacts }
    await this.#outside.loadTypes(this.document.types)
    return (await this.#outside.settle(() =>
      planDefinition(
        definition,
        { ...NOWHERE, ...running?.stack },
        { ...settings, exports: new Map() },
        { state, prefix: '', previous: earlier?.plan.goal },
      ),
    )) as StackPlan
  }
}

export function checkDeclared(documents: readonly Document[], given: Props): void {
  const declared = documents.flatMap(({ parameters }) => [...parameters.keys()])
  const stranger = Object.keys(given).find((name) => !declared.includes(name))
  if (stranger !== undefined)
    throw new InputError(`neither template has a parameter ${stranger}.${didYouMean(stranger, declared)}`)
}

function asFault(error: unknown): InputError {
  if (error instanceof InputError) return error
  throw error
}

/** What going from one template to another would do. It needs no state, credentials or network. */
export async function planOffline(request: OfflineRequest): Promise<Plan> {
  const { plugins, running } = request
  const [read, types] = [documentReader(), new Map<string, Facts | undefined>()]
  const loaded = await underEnvironments(await loadTemplate(request.template, request.stack), request)
  const given = { ...running?.parameters, ...loaded.parameters, ...request.parameters }
  const now = new Side(loaded, read, types, plugins)
  const found = await loadEarlier(request, loaded)
  const earlier = found && (await underEnvironments(found, request, request.fromGit !== undefined))
  const old = earlier && withNewEntries(read(earlier.source), () => now.mappings())
  const readOld = (source: Source) => (old && source === earlier?.source ? old : read(source))
  const then = earlier && new Side(earlier, readOld, types, plugins)
  const documents = then ? [now.document, then.document] : [now.document]
  if (then && then.document.dialect !== now.document.dialect)
    throw new InputError(`a stack cannot go from a ${then.document.dialect} template to a ${now.document.dialect} one`)
  checkDeclared(documents, given)

  async function compareWith(unknown: ReadonlySet<string>): Promise<Comparison> {
    const before = await then?.plan(
      withUnknown(
        then.document,
        { ...given, ...earlier?.parameters, ...request.parameters, ...running?.parameters },
        unknown,
      ),
      undefined,
      { running },
    )
    const after = await now.plan(
      withUnknown(now.document, given, unknown),
      before && then && { side: then, plan: before },
      request,
    )
    if (after.lateFaults[0]) throw after.lateFaults[0]
    return { before, after }
  }
  const plansOf = ({ before, after }: Comparison) => (before ? [before, after] : [after])

  const { open, defaulted } = ungiven(documents, given)
  const first = await compareWith(open).catch(asFault)
  const mayDiffer = first instanceof InputError ? defaulted.size > 0 : restsOn(first, defaulted)
  const second = mayDiffer ? await compareWith(new Set([...open, ...defaulted])).catch(asFault) : undefined
  const main = first instanceof InputError ? (second ?? first) : first
  if (main instanceof InputError) throw main

  const other = second instanceof InputError || second === main ? undefined : second
  const answer = answerOf(main, other, defaulted)
  const notes = [
    then ? '' : 'There is no earlier version of this template, so everything is added.',
    first instanceof InputError ? `The defaults do not make a valid stack, so they are not used: ${first.message}` : '',
    second instanceof InputError ? `Only the defaults were tried, since other values can fail: ${second.message}` : '',
    ...notesOnStrangers(plansOf(other ?? main), (type) => types.get(type) !== undefined),
    now.missing.size > 0
      ? `There is no file ${[...now.missing].join(', ')} here, so a change to it is not in this plan.`
      : '',
    ...answer.notes,
  ]
  return finishPlan({ action: then ? 'update' : 'create', ...answer, notes: notes.filter(Boolean) })
}
