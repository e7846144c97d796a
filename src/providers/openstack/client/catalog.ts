import type { Grant } from './keystone.ts'

interface ServiceFacts {
  readonly types: readonly string[]
  /** The version path that anneal speaks. */
  readonly version?: string
  /** Older releases need the project in the path. */
  readonly scoped?: boolean
  readonly microversion?: string
}

const SERVICES = {
  // Stein. It takes user data in a rebuild, tags in a create, and rules in a server group.
  Nova: { types: ['compute'], version: 'v2.1', microversion: 'compute 2.64' },
  Neutron: { types: ['network'], version: 'v2.0' },
  // Pike, the first to grow an attached volume.
  Cinder: { types: ['block-storage', 'volumev3', 'volume'], version: 'v3', scoped: true, microversion: 'volume 3.42' },
  Glance: { types: ['image'], version: 'v2' },
  Swift: { types: ['object-store'] },
} satisfies Record<string, ServiceFacts>

export type Service = keyof typeof SERVICES

export function factsOf(service: Service): ServiceFacts {
  return SERVICES[service]
}

/** A catalog may give no version, or an older one, such as Nova's `v2`, which ignores microversions. */
export function endpointOf(service: Service, { endpoints, project }: Grant): string | undefined {
  const { types, version, scoped } = factsOf(service)
  const url = types.map((type) => endpoints.get(type)?.replace(/\/+$/, '')).find(Boolean)
  if (!url || !version) return url
  const bare = url.endsWith(`/${project}`) ? url.slice(0, -project.length - 1) : url
  const root = bare.replace(/(?<!\/)\/v\d+(\.\d+)?$/, '')
  return scoped || bare !== url ? `${root}/${version}/${project}` : `${root}/${version}`
}
