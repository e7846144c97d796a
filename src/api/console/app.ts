import { Hono } from 'hono'
import { Approvals } from '../../facade/approvals.ts'
import { audited } from '../../facade/audit.ts'
import { describe, type HistoryEntry, history, list, type StackDescription } from '../../facade/describe.ts'
import { detectDrift } from '../../facade/drift.ts'
import { localLock } from '../../facade/local-lock.ts'
import { cancel, rollback } from '../../facade/operate.ts'
import type { StackOperation } from '../../facade/operation.ts'
import { checkNotMasked, parameterForm } from '../../facade/parameter-form.ts'
import { progressOf } from '../../facade/progress.ts'
import { shownVersion } from '../../facade/shown-version.ts'
import { AnnealError, InputError, Refusal } from '../../model/errors.ts'
import type { Source } from '../../model/source.ts'
import { type Host, TooLarge } from '../host.ts'
import { isToken } from '../token.ts'
import { ASSET_TYPES, page, readAsset } from './assets.ts'
import { guard } from './guard.ts'
import { fieldsOf, text, textMap, texts } from './request.ts'

export interface ConsoleAccess {
  /** The names that the server goes by, beside its addresses and `localhost`. */
  readonly hostnames: readonly string[]
  readonly token: string
}

export interface StackPage extends StackDescription {
  readonly history: readonly HistoryEntry[]
  /** Why this server will not change the stack. */
  readonly locked?: string
}

export interface Started {
  /** Absent when there was nothing to do. */
  readonly operationId?: string
}

const ACTOR = 'console'
const PAGE = page(
  '<link rel="stylesheet" href="/console/console.css">\n<script type="module" src="/console/console.js"></script>',
)

/** It has no folder, so nothing that it names is read from the server's disk. */
function pasted({ template, file = 'template' }: { template?: string; file?: string }): Source | undefined {
  const source = template === undefined ? undefined : { file, text: template }
  if (source) checkNotMasked(source)
  return source
}

function versionNumber(word: string): number | undefined {
  if (word === 'current') return undefined
  if (!/^\d{1,9}$/.test(word)) throw new InputError('a version is a whole number, or "current"')
  return Number(word)
}

function api(host: Host, { token }: ConsoleAccess): Hono {
  const { workspace } = host
  const approvals = new Approvals(workspace)

  async function unlocked(name: string): Promise<string> {
    const lock = await localLock(workspace, name)
    if (lock) throw new Refusal('protected', lock)
    return name
  }

  async function begin(
    action: string,
    stack: string | undefined,
    work: () => Promise<StackOperation>,
  ): Promise<Started> {
    const { id, stackId, result } = await audited(workspace, { actor: ACTOR, action, stack }, work, (made) => made.id)
    result.catch((error: unknown) => host.onFault(stackId, error))
    return { operationId: id }
  }

  return new Hono()
    .use(async (context, next) =>
      isToken(token, /^Bearer (.+)$/.exec(context.req.header('authorization') ?? '')?.[1])
        ? next()
        : context.json({ message: 'That is not the token of this server.' }, 401),
    )
    .get('/stacks', async (context) => context.json(await list(workspace)))
    .get('/stacks/:name', async (context) => {
      const { name } = context.req.param()
      const stack: StackPage = {
        ...(await describe(workspace, name)),
        history: await history(workspace, name),
        locked: await localLock(workspace, name),
      }
      return context.json<object>(stack)
    })
    .get('/stacks/:name/drift', async (context) =>
      context.json<object>(await detectDrift(workspace, await unlocked(context.req.param('name')))),
    )
    .get('/stacks/:name/versions/:number', async (context) => {
      const { name, number } = context.req.param()
      return context.json<object>(await shownVersion(workspace, name, versionNumber(number)))
    })
    .get('/stacks/:name/operations/:id', async (context) => {
      const { name, id } = context.req.param()
      return context.json(await progressOf(workspace, name, id))
    })
    .post('/parameters', async (context) => {
      const { stack = '', ...given } = await fieldsOf(context, { stack: text, template: text, file: text })
      return context.json(await parameterForm(workspace, stack, pasted(given)))
    })
    .post('/plans', async (context) => {
      const fields = { stack: text, template: text, file: text, parameters: textMap, moves: textMap }
      const { stack = '', parameters, moves, ...given } = await fieldsOf(context, fields)
      const isNew = !(await workspace.store.stacks.find(workspace.tenant, await unlocked(stack)))
      const request = { stack, template: pasted(given), parameters, moves, target: isNew ? host.target : undefined }
      return context.json<object>(await approvals.review(request))
    })
    .post('/plans/:id/approve', async (context) => {
      const options = await fieldsOf(context, { allowDataLoss: texts })
      const { id } = context.req.param()
      const plan = approvals.planOf(id)
      return context.json(await begin(plan?.action ?? 'approve', plan?.stack, () => approvals.approve(id, options)))
    })
    .post('/stacks/:name/cancel', async (context) => {
      const stack = context.req.param('name')
      await audited(workspace, { actor: ACTOR, action: 'cancel', stack }, async () =>
        cancel(workspace, await unlocked(stack)),
      )
      return context.json({})
    })
    .post('/stacks/:name/rollback', async (context) => {
      const options = await fieldsOf(context, { skip: texts })
      const { name } = context.req.param()
      return context.json(await begin('rollback', name, async () => rollback(workspace, await unlocked(name), options)))
    })
}

/** The console's page and the requests that it makes, all under `/console`. */
export function consoleApp(host: Host, access: ConsoleAccess): Hono {
  const app = new Hono().use('/console/*', guard(access.hostnames))
  for (const name of Object.keys(ASSET_TYPES) as (keyof typeof ASSET_TYPES)[])
    app.get(`/console/${name}`, (context) =>
      context.body(readAsset(name), 200, { 'Content-Type': `${ASSET_TYPES[name]}; charset=utf-8` }),
    )
  return app
    .on('GET', ['/console', '/console/'], (context) => context.html(PAGE))
    .route('/console/api', api(host, access))
    .all('/console/*', (context) => context.json({ message: 'The console has no such page.' }, 404))
    .onError((error, context) => {
      const { message } = error
      if (error instanceof TooLarge) return context.json({ message }, 413)
      if (error instanceof Refusal)
        return context.json({ message, code: error.code }, error.code === 'not-found' ? 404 : 409)
      if (error instanceof AnnealError) return context.json({ message }, 400)
      host.onFault(context.req.path, error)
      return context.json({ message: 'The request could not be processed. The server log has the cause.' }, 500)
    })
}
