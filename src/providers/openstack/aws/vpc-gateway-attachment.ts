import { unless } from '../client/faults.ts'
import { linkHandlers } from '../shared/link.ts'
import { externalNetwork } from '../shared/references.ts'
import { defineAwsType } from './facts.ts'
import { mainRouter, routersOf, setGateway } from './vpc-routers.ts'

type Attachment = { readonly VpcId: string; readonly InternetGatewayId: string }

export default defineAwsType(
  {
    type: 'AWS::EC2::VPCGatewayAttachment',
    properties: ['VpcId', 'InternetGatewayId'],
    required: ['InternetGatewayId'],
    notes: ['Every subnet of the VPC gets a way out, without an AWS::EC2::Route.'],
  },
  linkHandlers<Attachment, { readonly vpc: string }>({
    ends: (_, props) => ({ vpc: props.VpcId }),
    describe: ({ vpc }) => `a gateway to VPC ${vpc}`,
    id: ({ vpc }) => `IGW|${vpc}`,
    async state(cloud, { vpc }) {
      const all = await routersOf(cloud, vpc)
      const connected = all.filter((router) => router.external_gateway_info).length
      return connected === 0 ? 'absent' : connected === all.length ? 'linked' : 'partial'
    },
    // The main router goes first: a route table that is being made now copies its gateway.
    async attach(cloud, { vpc }) {
      const [main, network] = await Promise.all([mainRouter(cloud, vpc), externalNetwork(cloud)])
      if (!main.external_gateway_info) await setGateway(cloud, main, network)
      for (const router of await routersOf(cloud, vpc))
        if (!router.external_gateway_info) await setGateway(cloud, router, network)
    },
    async detach(cloud, { vpc }) {
      // A route table may be deleted at the same moment.
      for (const router of await routersOf(cloud, vpc)) await unless([404], setGateway(cloud, router, undefined))
    },
    clash: (a, b) => a.vpc === b.vpc,
  }),
)
