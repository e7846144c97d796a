import { randomUUID } from 'node:crypto'
import { drive, sharedController } from '../../src/engine/drive.ts'
import { decide } from '../../src/plan/decide.ts'
import { conform } from '../../src/resource/conform.ts'
import { generateName } from '../../src/resource/names.ts'

const never = sharedController().signal
const QUICK_RETRY = { tries: 8, firstDelayMs: 10, longestDelayMs: 500 }

/** One physical object, driven through a type's handlers as the engine would, without a stack. */
export function subject(type, stack, logicalId = 'Subject') {
  const state = {
    instanceId: randomUUID(),
    physicalId: undefined,
    attributes: {},
    memory: undefined,
    props: {},
    tags: {},
  }

  function checked(given) {
    const { props, problems } = conform(type, given)
    if (problems.length > 0) throw new Error(problems.map((problem) => problem.message).join(' '))
    return props
  }

  const call = (extra) => ({
    type: type.type,
    logicalId,
    stack,
    token: state.instanceId,
    repeated: false,
    resume: undefined,
    startedAt: Date.now(),
    rollingBack: false,
    updatePolicy: {},
    creationPolicy: {},
    signal: never,
    generateName: (options) => generateName(stack.name, logicalId, state.instanceId, options),
    signals: () => [],
    report: () => {},
    ...state,
    ...extra,
  })

  function keep(progress) {
    state.physicalId = progress.physicalId ?? state.physicalId
    state.memory = progress.memory ?? state.memory
    state.attributes = { ...state.attributes, ...progress.attributes }
  }

  async function run(handler, extra, resumed = false) {
    const base = { token: randomUUID(), startedAt: Date.now(), ...extra }
    let resume
    const result = await drive({
      step: async (repeated) => type[handler](call({ ...base, repeated, resume })),
      checkpoint: async (progress) => {
        resume = progress.resume
        keep(progress)
      },
      resumed,
      retry: QUICK_RETRY,
      deadline: Date.now() + 300_000,
      onTimeout: () => {},
      cancelled: never,
      halted: never,
    })
    keep(result)
    return result
  }

  const create = (resumed, extra) => run('create', { token: state.instanceId, ...extra }, resumed)

  return {
    state,
    run,
    async create(given, extra = {}) {
      Object.assign(state, { props: checked(given), tags: extra.tags ?? {} })
      return create(false, extra)
    },
    /** The same create once more, as after a crash that lost every reply. */
    async createAgain(extra = {}) {
      Object.assign(state, { physicalId: undefined, memory: undefined, attributes: {} })
      return create(true, extra)
    },
    async update(given, extra = {}) {
      const [props, tags] = [checked(given), extra.tags ?? state.tags]
      const changed = new Set(
        decide(type, state.props, props, extra.updatePolicy)?.differences.map(({ path }) => path[0]),
      )
      const earlier = [{ props: state.props, tags: state.tags }]
      const result = await run('update', {
        props,
        tags,
        previous: state.props,
        previousTags: state.tags,
        earlier,
        changed,
        ...extra,
      })
      if (result.kind === 'done') Object.assign(state, { props, tags })
      return result
    },
    delete: (extra = {}) => run('delete', { snapshot: false, ...extra }),
    read: async () => type.read(call()),
    find: async () => type.find?.(call({ physicalId: undefined, repeated: true })),
  }
}
