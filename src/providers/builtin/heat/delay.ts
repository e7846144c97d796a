import { defineResource, list, number, oneOf, type PropsOf, text } from '../../../resource/define.ts'
import { type Call, done, type Wait } from '../../../resource/handlers.ts'
import { atLeast, IN_PLACE, nameFor, RECORD_ONLY, untilElapsed } from './shared.ts'

const properties = {
  min_wait: number({ ...IN_PLACE, default: 0, check: atLeast(0) }),
  max_jitter: number({ ...IN_PLACE, default: 0, check: atLeast(0) }),
  jitter_multiplier: number({ ...IN_PLACE, default: 1, check: atLeast(0) }),
  actions: list(text({ check: oneOf('CREATE', 'DELETE', 'SUSPEND', 'RESUME') }), { ...IN_PLACE, default: ['CREATE'] }),
}

function delay(call: Call<PropsOf<typeof properties>>, action: string): Wait | undefined {
  const { min_wait, max_jitter, jitter_multiplier, actions } = call.props
  // The token is random, and the same each time that the call comes back.
  const chance = Number.parseInt(call.token.slice(0, 8), 16) / 2 ** 32
  const waiting = actions.includes(action) && untilElapsed(call, min_wait + chance * max_jitter * jitter_multiplier)
  return waiting ? { ...waiting, cancellable: action === 'CREATE' } : undefined
}

export default defineResource({
  type: 'OS::Heat::Delay',
  properties,
  timeoutSeconds: 86_400,
  ...RECORD_ONLY,
  create: (call) => delay(call, 'CREATE') ?? done({ physicalId: nameFor(call) }),
  update: () => done(),
  delete: (call) => delay(call, 'DELETE') ?? done(),
})
