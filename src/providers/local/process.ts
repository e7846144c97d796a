import { rmSync } from 'node:fs'
import { constants } from 'node:os'
import { join, resolve } from 'node:path'
import { isRunning, type ProcessIdentity } from '../../model/process-identity.ts'
import {
  anything,
  defineResource,
  dictionary,
  integer,
  list,
  number,
  object,
  type PropsOf,
  text,
} from '../../resource/define.ts'
import { type Call, done, type Progress, ResourceError, type ResourceType, wait } from '../../resource/handlers.ts'
import { statOf } from './paths.ts'
import { HOST, isListening, lastLines, probe, signalProcess, spawnGated, stop } from './supervise.ts'

const RESTARTING = ['Command', 'Environment', 'WorkingDirectory']
/** Without a health check, a process counts as up once it has lasted this long. */
const SETTLE_MS = 250
/** A process that cannot take the reload signal needs a moment to die of it. */
const RELOAD_MS = 50

const properties = {
  Command: list(text(), {
    required: true,
    change: 'some-interruption',
    check: (words) => (words[0] ? undefined : 'must name a program'),
  }),
  Environment: dictionary(text(), {
    change: 'some-interruption',
    check: (variables) =>
      Object.keys(variables).every((name) => /^[A-Za-z_]\w*$/.test(name))
        ? undefined
        : 'has a name that is not made of letters, digits and underscores',
  }),
  WorkingDirectory: text({ change: 'some-interruption' }),
  Port: integer({
    change: 'replacement',
    check: (port) => (port >= 1 && port <= 65_535 ? undefined : 'must be from 1 to 65535'),
  }),
  ReloadOn: anything({ change: 'no-interruption' }),
  ReloadSignal: text({
    change: 'no-interruption',
    default: 'SIGHUP',
    check: (name) =>
      Object.hasOwn(constants.signals, name) ? undefined : 'must be the name of a signal, such as SIGUSR2',
  }),
  HealthCheck: object(
    {
      Path: text({
        default: '/',
        check: (path) => (/^\/[!-~]*$/.test(path) ? undefined : 'must start with / and hold no spaces'),
      }),
      TimeoutSeconds: number({ default: 30, check: (seconds) => (seconds > 0 ? undefined : 'must be more than 0') }),
    },
    { change: 'no-interruption' },
  ),
}

type ProcessCall = Call<PropsOf<typeof properties>>
type Stage = { readonly stage: 'gated' } | { readonly stage: 'watching'; readonly since: number }

const identityOf = ({ memory }: ProcessCall) => memory as ProcessIdentity | undefined
const urlOf = (port: unknown) => (typeof port === 'number' ? `http://${HOST}:${port}` : undefined)

export function localProcess(logFolder: string): ResourceType {
  const gates = new Map<string, () => Promise<void>>()
  const logOf = ({ instanceId }: ProcessCall) => join(logFolder, `${instanceId}.log`)
  const watchFrom = (ms: number) => wait(ms, { resume: { stage: 'watching', since: Date.now() }, cancellable: true })

  async function start(call: ProcessCall): Promise<Progress> {
    const { props, stack } = call
    const folder = resolve(stack.directory, props.WorkingDirectory ?? '.')
    if (!statOf(join(folder, '/.')))
      throw new ResourceError(`The working directory ${folder} does not exist`, { untouched: true })
    const running = identityOf(call)
    if (running) await stop(running)
    // Otherwise a stranger on the port would pass the health check.
    if (props.Port !== undefined && (await isListening(props.Port)))
      throw new ResourceError(`Port ${props.Port} is in use by another program`, { untouched: !running })
    const environment = { ...props.Environment, ...(props.Port !== undefined && { PORT: String(props.Port) }) }
    const { identity, open } = await spawnGated(
      { command: props.Command, environment, folder, log: logOf(call) },
      call.signal,
    )
    gates.set(call.token, open)
    return wait(0, {
      physicalId: `process-${call.instanceId.slice(0, 13)}`,
      memory: identity,
      resume: { stage: 'gated' },
    })
  }

  async function watch(call: ProcessCall, since: number): Promise<Progress> {
    const { Port: port, HealthCheck: check } = call.props
    const elapsed = Date.now() - since
    const fault =
      check && port !== undefined ? await probe(port, check.Path) : elapsed < SETTLE_MS ? 'too early to say' : undefined
    const identity = identityOf(call)
    const failure = (what: string) =>
      new ResourceError([what, lastLines(logOf(call))].filter(Boolean).join('. Its last output:\n'))
    if (!identity || !isRunning(identity)) throw failure('The process exited')
    if (fault === undefined) return done({ attributes: { Url: urlOf(port) } })
    if (check && elapsed > check.TimeoutSeconds * 1000)
      throw failure(`The health check of ${check.Path} did not pass within ${check.TimeoutSeconds} s (${fault})`)
    return wait(Math.min(10 + elapsed / 10, 250), { resume: call.resume, cancellable: true })
  }

  async function proceed(call: ProcessCall, begin: () => Promise<Progress> | Progress): Promise<Progress> {
    const state = call.resume as Stage | undefined
    if (!state) return begin()
    const identity = identityOf(call)
    const open = gates.get(call.token)
    gates.delete(call.token)
    // After a crash, a process that is not running has most likely never passed its gate.
    if (call.repeated && !open && !(identity && isRunning(identity)) && state.stage === 'gated') return start(call)
    if (state.stage === 'watching') return watch(call, state.since)
    await open?.()
    return watchFrom(10)
  }

  return defineResource({
    type: 'Local::Process',
    properties,
    attributes: { Url: { from: ['Port'], predict: ({ Port }) => urlOf(Port) } },
    name: ({ Port }) => Port,
    validate: ({ Port, HealthCheck, Environment }) =>
      [
        HealthCheck !== undefined && Port === undefined && 'HealthCheck needs a Port.',
        Port !== undefined &&
          typeof Environment === 'object' &&
          Environment !== null &&
          'PORT' in Environment &&
          'Environment cannot set PORT, which is given from Port.',
      ].filter((fault) => fault !== false),

    create: (call) => proceed(call, () => start(call)),

    read(call) {
      const identity = identityOf(call)
      return identity && isRunning(identity) ? { props: {}, attributes: { Url: urlOf(call.props.Port) } } : undefined
    },

    update: (call) =>
      proceed(call, () => {
        const identity = identityOf(call)
        if (!identity || !isRunning(identity) || RESTARTING.some((name) => call.changed.has(name))) return start(call)
        if (!call.changed.has('ReloadOn')) return watchFrom(0)
        signalProcess(identity, call.props.ReloadSignal)
        return watchFrom(RELOAD_MS)
      }),

    async delete(call) {
      const identity = identityOf(call)
      if (identity) await stop(identity)
      rmSync(logOf(call), { force: true })
      return done()
    },
  })
}
