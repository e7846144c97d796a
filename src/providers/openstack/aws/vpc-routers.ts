import type { Cloud } from '../client/cloud.ts'
import { type Router, routers } from '../client/collections.ts'
import { noteTag } from './tags.ts'

/** Every router of a VPC bears this tag: its main one, and one for each route table. */
export const memberTag = (vpc: string): string => noteTag('vpc', vpc)
export const mainTag = (vpc: string): string => noteTag('main', vpc)

export function routersOf(cloud: Cloud, vpc: string): Promise<Router[]> {
  return cloud.where(routers, { tags: memberTag(vpc) })
}

export async function findMainRouter(cloud: Cloud, vpc: string): Promise<Router | undefined> {
  return (await cloud.where(routers, { tags: mainTag(vpc) }))[0]
}

export async function mainRouter(cloud: Cloud, vpc: string): Promise<Router> {
  const router = await findMainRouter(cloud, vpc)
  if (!router) throw cloud.failure(`Network ${vpc} is not a VPC: no router has the tag ${mainTag(vpc)}`)
  return router
}

export function setGateway(cloud: Cloud, router: Router, network_id: string | undefined): Promise<Router> {
  return cloud.update(routers, router.id, { external_gateway_info: network_id ? { network_id } : {} })
}
