import {
  type Action,
  CreateListenerCommand,
  type CreateListenerInput,
  DeleteListenerCommand,
  DescribeListenersCommand,
  ModifyListenerCommand,
} from '@aws-sdk/client-elastic-load-balancing-v2'
import { type Call, done } from '../../../resource/handlers.ts'
import { pick, touches } from '../shared/changes.ts'
import { direct } from '../shared/handler.ts'
import { observed, whereDeclared } from '../shared/observe.ts'
import { initialTagList, type TagList } from '../shared/tags.ts'
import { createAt, elb, liveTags, ownArn, type Place, retagElb } from './service.ts'

const SETTINGS = ['Certificates', 'DefaultActions', 'Port', 'Protocol', 'SslPolicy'] as const
const DEFAULT_SSL_POLICY = 'ELBSecurityPolicy-2016-08'

type Listener = Pick<CreateListenerInput, (typeof SETTINGS)[number] | 'LoadBalancerArn'> & { readonly Tags?: TagList }

function placeOf(call: Call<Listener>): Place {
  const { LoadBalancerArn, Port } = call.props
  async function arn() {
    const all = await elb.list(
      call,
      (Marker) => new DescribeListenersCommand({ LoadBalancerArn, Marker }),
      (page) => [page.Listeners, page.NextMarker],
    )
    return all.find((listener) => listener.Port === Port)?.ListenerArn
  }
  return { name: `A listener on port ${Port}`, fixed: true, arn }
}

/** The service never gives a client secret back. */
function withSecret(live: Action, declared: Action | undefined): Action {
  const { AuthenticateOidcConfig: config } = live
  const { ClientSecret, UseExistingClientSecret } = declared?.AuthenticateOidcConfig ?? {}
  return config ? { ...live, AuthenticateOidcConfig: { ...config, ClientSecret, UseExistingClientSecret } } : live
}

export default direct<Listener>({
  properties: ['LoadBalancerArn', ...SETTINGS, 'Tags'],

  async create(call) {
    const command = new CreateListenerCommand({ ...call.props, Tags: initialTagList(call, true) })
    const ListenerArn = await createAt(
      call,
      placeOf(call),
      async () => (await elb.send(call, command)).Listeners?.[0]?.ListenerArn,
    )
    return done({ physicalId: ListenerArn, attributes: { ListenerArn } })
  },

  find: (call) => ownArn(call, placeOf(call)),

  async read(call) {
    const { physicalId: ListenerArn, props } = call
    const found = (await elb.find(call, new DescribeListenersCommand({ ListenerArns: [ListenerArn] })))?.Listeners?.[0]
    if (!found) return undefined
    const DefaultActions = found.DefaultActions?.map((action, n) => withSecret(action, props.DefaultActions?.[n]))
    const live = {
      ...pick(found, ['LoadBalancerArn', 'Port', 'Protocol']),
      ...whereDeclared(props, { ...pick(found, ['Certificates', 'SslPolicy']), DefaultActions }),
      Tags: await liveTags(call, ListenerArn),
    }
    return { props: observed(props, live), attributes: { ListenerArn } }
  },

  async update(call) {
    const { props } = call
    const isSecure = props.Protocol === 'HTTPS' || props.Protocol === 'TLS'
    // A change of protocol has to bring its certificate and its policy along.
    const keys = SETTINGS.filter((key) => touches(call, key) || (touches(call, 'Protocol') && key !== 'DefaultActions'))
    const wanted = { ...props, SslPolicy: props.SslPolicy ?? (isSecure ? DEFAULT_SSL_POLICY : undefined) }
    if (keys.length > 0)
      await elb.send(call, new ModifyListenerCommand({ ListenerArn: call.physicalId, ...pick(wanted, keys) }))
    await retagElb(call)
    return done()
  },

  async delete(call) {
    await elb.remove(call, new DeleteListenerCommand({ ListenerArn: call.physicalId }))
    return done()
  },
})
