import { done } from '../../../resource/handlers.ts'
import { cloudOf } from '../client/cloud.ts'
import { externalNetwork } from '../shared/references.ts'
import { defineAwsType } from './facts.ts'

// The way out is the cloud's external network, which no stack owns. Attaching the gateway is what changes routers.
export default defineAwsType(
  {
    type: 'AWS::EC2::InternetGateway',
    properties: [],
    attributes: ['InternetGatewayId'],
    notes: ["It stands for the cloud's external network, and makes no object of its own."],
  },
  {
    async create(call) {
      await externalNetwork(cloudOf(call))
      const physicalId = `igw-${call.instanceId.replaceAll('-', '').slice(0, 17)}`
      return done({ physicalId, attributes: { InternetGatewayId: physicalId } })
    },
    async read(call) {
      await externalNetwork(cloudOf(call))
      return { props: {}, attributes: { InternetGatewayId: call.physicalId } }
    },
    update: () => done(),
    delete: () => done(),
  },
)
