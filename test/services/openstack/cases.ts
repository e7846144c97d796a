import { expect } from 'vitest'
import { admin, cinder, imageId, neutron, nova, SERVER, swift, unique } from './lab.ts'

// Each case gives `props`, what the service must then show (`seen`), and in-place `edits` as [change, seen] pairs.
// `look` asks the service itself, and gives undefined once the resource is gone.

const like = (fields) => expect.objectContaining(fields)
const matching = (pattern) => expect.stringMatching(pattern)
const GENERATED = matching(/^test-\w+-Subject-[a-z2-7]{12}$/)
const PUBLIC_KEY = 'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g me@example.org'
const TAGS = {
  Tags: [
    { Key: 'Name', Value: 'web' },
    { Key: 'Cost Centre', Value: 'a=b/ü' },
  ],
}
const NEUTRON_TAGS = { name: 'web', tags: expect.arrayContaining(['Name=web', 'Cost Centre=a=b/ü']) }
const METADATA_TAGS = { name: 'web', metadata: like({ Name: 'web', 'Cost Centre': 'a=b/ü' }) }
const LABELS = [
  [{ name: 'renamed' }, { name: 'renamed' }],
  [{ tags: ['a'] }, { tags: ['a'] }],
]
const DOWN = [{ admin_state_up: false }, { admin_state_up: false }]

const at = (collection) => (id) => neutron(`/${collection}/${id}`)
const routerOn = async (subnet) =>
  (await neutron(`/ports?fixed_ips=subnet_id=${subnet}&device_owner=network:router_interface`))[0]?.device_id
const lookAtVolume = (id) => cinder(`/volumes/${id}`)
const lookAtContainer = (id) => swift(`/${encodeURIComponent(id)}`, 'HEAD')
const publicNetwork = async () => (await neutron('/networks?name=public'))[0].id
const defaultGroup = async () => (await neutron('/security-groups?name=default'))[0].id

async function lookAtServer(id) {
  const server = await admin.nova(`/servers/${id}`)
  const ports = await neutron(`/ports?device_id=${id}`)
  return (
    server && {
      ...server,
      userData: atob(server['OS-EXT-SRV-ATTR:user_data'] ?? ''),
      tags: server.tags.filter((tag) => !tag.startsWith('anneal:')),
      subnets: ports.map((port) => port.fixed_ips[0].subnet_id).sort(),
      groups: ports[0]?.security_groups,
    }
  )
}

async function lookAtGroup(id) {
  const group = await neutron(`/security-groups/${id}`)
  const words = (rule) => [
    rule.direction,
    rule.ethertype,
    rule.protocol,
    rule.port_range_min,
    rule.remote_ip_prefix ?? (rule.remote_group_id && 'group'),
    rule.description,
  ]
  return (
    group && { ...group, rules: group.security_group_rules.map((rule) => words(rule).filter(Boolean).join(' ')).sort() }
  )
}

async function attachedTo(...volumes) {
  const live = await Promise.all(volumes.map(lookAtVolume))
  return live.flatMap(({ id, attachments }) =>
    attachments.map(({ server_id, device }) => ({ volume: id, server: server_id, device })),
  )[0]
}

async function associated(...ids) {
  return (await Promise.all(ids.map(at('floatingips')))).find((address) => address.port_id)
}

async function volumeType() {
  return (await admin.cinder('/types', 'POST', { volume_type: { name: unique('fast') } })).name
}

function portWithTwoAddresses(shop, { network }) {
  return shop.id('OS::Neutron::Port', {
    network,
    fixed_ips: [{ ip_address: '10.1.0.20' }, { ip_address: '10.1.0.21' }],
  })
}

export const CASES = {
  async 'OS::Nova::Server'(shop) {
    const { network, subnet } = await shop.network()
    const other = await shop.network()
    const port = await shop.id('OS::Neutron::Port', { network: other.network })
    const [a, b] = await Promise.all([imageId('image-a'), imageId('image-b')])
    return {
      props: {
        ...SERVER,
        networks: [{ network }],
        user_data: 'one',
        user_data_update_policy: 'REBUILD',
        metadata: { a: 1 },
      },
      look: lookAtServer,
      seen: {
        name: GENERATED,
        status: 'ACTIVE',
        flavor: { original_name: 'small' },
        image: { id: a },
        userData: 'one',
        subnets: [subnet],
        tags: [],
        metadata: { a: '1' },
      },
      edits: [
        ...LABELS,
        [{ metadata: { b: [2] } }, { metadata: expect.toSatisfy((live) => JSON.stringify(live) === '{"b":"[2]"}') }],
        [{ image: 'image-b' }, { status: 'ACTIVE', image: { id: b }, userData: 'one' }],
        [{ user_data: 'two' }, { status: 'ACTIVE', userData: 'two' }],
        [{ networks: [{ port }] }, { subnets: [other.subnet] }],
        [{ flavor: 'medium' }, { status: 'ACTIVE', flavor: { original_name: 'medium' } }],
      ],
      inert: ['flavor_update_policy', 'image_update_policy', 'user_data_update_policy'],
    }
  },

  'OS::Nova::KeyPair': () => ({
    props: { name: unique('key'), public_key: PUBLIC_KEY },
    look: (id) => nova(`/os-keypairs/${id}`),
    seen: { public_key: expect.stringContaining(PUBLIC_KEY) },
  }),

  'OS::Nova::ServerGroup': () => ({
    props: { name: 'spread', rules: { max_server_per_host: 2 } },
    look: (id) => nova(`/os-server-groups/${id}`),
    seen: { name: matching(/^spread /), policy: 'anti-affinity', rules: { max_server_per_host: 2 } },
  }),

  'OS::Neutron::Net': () => ({
    props: {},
    look: at('networks'),
    seen: { name: GENERATED, admin_state_up: true, port_security_enabled: true, tags: [] },
    edits: [...LABELS, DOWN, [{ port_security_enabled: false }, { port_security_enabled: false }]],
    // Only an administrator may share a network; the client's tests do.
    inert: ['shared'],
  }),

  'OS::Neutron::Subnet': async (shop) => ({
    props: { network: await shop.id('OS::Neutron::Net', {}), cidr: '10.1.0.0/24' },
    look: at('subnets'),
    seen: {
      name: GENERATED,
      gateway_ip: '10.1.0.1',
      allocation_pools: [{ start: '10.1.0.2', end: '10.1.0.254' }],
      enable_dhcp: true,
      dns_nameservers: [],
      host_routes: [],
    },
    edits: [
      ...LABELS,
      [
        { gateway_ip: '10.1.0.254' },
        { gateway_ip: '10.1.0.254', allocation_pools: [{ start: '10.1.0.1', end: '10.1.0.253' }] },
      ],
      ...[
        { allocation_pools: [{ start: '10.1.0.10', end: '10.1.0.20' }] },
        { enable_dhcp: false },
        { dns_nameservers: ['10.1.0.3', '10.1.0.2'] },
        { host_routes: [{ destination: '10.9.0.0/16', nexthop: '10.1.0.9' }] },
      ].map((change) => [change, change]),
      [{ gateway_ip: '' }, { gateway_ip: null }],
    ],
  }),

  async 'OS::Neutron::Port'(shop) {
    const { network, subnet } = await shop.network()
    const group = await shop.id('OS::Neutron::SecurityGroup', {})
    return {
      props: { network, fixed_ips: [{ subnet, ip_address: '10.1.0.10' }] },
      look: at('ports'),
      seen: {
        fixed_ips: [{ ip_address: '10.1.0.10' }],
        security_groups: [await defaultGroup()],
        port_security_enabled: true,
        allowed_address_pairs: [],
      },
      edits: [
        ...LABELS,
        DOWN,
        [{ fixed_ips: [{ ip_address: '10.1.0.20' }] }, { fixed_ips: [{ ip_address: '10.1.0.20' }] }],
        [{ security_groups: [group] }, { security_groups: [group] }],
        [
          { allowed_address_pairs: [{ ip_address: '10.1.0.99' }] },
          { allowed_address_pairs: [{ ip_address: '10.1.0.99' }] },
        ],
        [
          { allowed_address_pairs: [], security_groups: [], port_security_enabled: false },
          { port_security_enabled: false },
        ],
      ],
      inert: ['replacement_policy'],
    }
  },

  'OS::Neutron::Router': async () => ({
    props: {},
    look: at('routers'),
    seen: { name: GENERATED, external_gateway_info: null, admin_state_up: true },
    edits: [
      ...LABELS,
      DOWN,
      [
        { external_gateway_info: { network: 'public' } },
        { external_gateway_info: { network_id: await publicNetwork() } },
      ],
    ],
  }),

  async 'OS::Neutron::RouterInterface'(shop) {
    const { subnet } = await shop.network()
    const router = await shop.id('OS::Neutron::Router', {})
    return {
      props: { router, subnet },
      look: async () => (await routerOn(subnet)) && { router: await routerOn(subnet) },
      seen: { router },
    }
  },

  async 'OS::Neutron::FloatingIP'(shop) {
    const port_id = await portWithTwoAddresses(shop, await shop.routed())
    return {
      props: { floating_network: 'public' },
      look: at('floatingips'),
      seen: { floating_network_id: await publicNetwork(), port_id: null },
      edits: ['10.1.0.20', '10.1.0.21'].map((fixed_ip_address) => [
        { port_id, fixed_ip_address },
        { port_id, fixed_ip_address },
      ]),
    }
  },

  async 'OS::Neutron::FloatingIPAssociation'(shop) {
    const place = await shop.routed()
    const [first, second] = [
      await shop.id('OS::Neutron::Port', { network: place.network, fixed_ips: [{ ip_address: '10.1.0.9' }] }),
      await portWithTwoAddresses(shop, place),
    ]
    const [a, b] = await Promise.all(
      [1, 2].map(() => shop.id('OS::Neutron::FloatingIP', { floating_network: 'public' })),
    )
    return {
      props: { floatingip_id: a, port_id: first },
      look: () => associated(a, b),
      seen: { id: a, port_id: first },
      edits: [
        [{ floatingip_id: b }, { id: b }],
        [
          { port_id: second, fixed_ip_address: '10.1.0.21' },
          { port_id: second, fixed_ip_address: '10.1.0.21' },
        ],
      ],
    }
  },

  'OS::Neutron::SecurityGroup': () => ({
    props: { rules: [{ protocol: 'tcp', port_range_min: 22, port_range_max: 22, remote_ip_prefix: '10.0.0.0/8' }] },
    look: lookAtGroup,
    seen: { name: GENERATED, rules: ['egress IPv4', 'egress IPv6', 'ingress IPv4 tcp 22 10.0.0.0/8'] },
    edits: [
      LABELS[0],
      [{ description: 'Web tier' }, { description: matching(/^Web tier /) }],
      [
        { rules: [{ direction: 'egress', protocol: 'udp' }, { remote_mode: 'remote_group_id' }] },
        { rules: ['egress IPv4 udp', 'ingress IPv4 group'] },
      ],
    ],
  }),

  'OS::Neutron::SecurityGroupRule': async (shop) => ({
    props: {
      security_group: await shop.id('OS::Neutron::SecurityGroup', {}),
      port_range_min: 80,
      port_range_max: 80,
      description: 'Web',
    },
    look: at('security-group-rules'),
    seen: { protocol: 'tcp', direction: 'ingress', port_range_min: 80, description: matching(/^Web /) },
  }),

  async 'OS::Cinder::Volume'() {
    const volume_type = await volumeType()
    return {
      props: { size: 1, image: 'image-a' },
      look: lookAtVolume,
      seen: {
        name: GENERATED,
        status: 'available',
        bootable: 'true',
        description: null,
        volume_type: '__DEFAULT__',
        metadata: expect.not.objectContaining({ a: 'b' }),
      },
      edits: [
        LABELS[0],
        ...[{ description: 'Data' }, { metadata: { a: 'b' } }, { volume_type }, { size: 2 }].map((change) => [
          change,
          change,
        ]),
      ],
      lasting: { size: 2 },
    }
  },

  async 'OS::Cinder::VolumeAttachment'(shop) {
    const [{ id: first }, { id: second }, a, b] = await Promise.all([
      shop.server(),
      shop.server(),
      ...[1, 2].map(() => shop.id('OS::Cinder::Volume', { size: 1 })),
    ])
    return {
      props: { instance_uuid: first, volume_id: a },
      look: () => attachedTo(a, b),
      seen: { server: first, volume: a },
      edits: [
        [{ instance_uuid: second }, { server: second, volume: a }],
        [
          { volume_id: b, mountpoint: '/dev/vdf' },
          { volume: b, device: matching(/df$/) },
        ],
      ],
    }
  },

  'OS::Swift::Container': () => ({
    props: { name: unique('a box?'), 'X-Container-Meta': { Owner: 'one' } },
    look: lookAtContainer,
    seen: expect.toSatisfy(
      (live) => live['x-container-meta-owner'] === 'one' && !live['x-container-meta-team'] && !live['x-container-read'],
    ),
    edits: [
      [
        { 'X-Container-Meta': { team: 'Zoë 東' } },
        { 'x-container-meta-team': Buffer.from('Zoë 東').toString('latin1') },
      ],
      [{ 'X-Container-Read': '.r:*, .rlistings' }, { 'x-container-read': '.r:*,.rlistings' }],
      [{ 'X-Container-Write': 'a:b' }, { 'x-container-write': 'a:b' }],
    ],
    inert: ['PurgeOnDelete'],
  }),

  async 'AWS::EC2::Instance'(shop) {
    const { SubnetId } = await shop.vpc()
    const group = await shop.id('AWS::EC2::SecurityGroup', { GroupDescription: 'Web' })
    return {
      props: { ImageId: 'image-a', InstanceType: 'small', SubnetId, UserData: btoa('one') },
      look: lookAtServer,
      seen: {
        name: GENERATED,
        status: 'ACTIVE',
        flavor: { original_name: 'small' },
        userData: 'one',
        subnets: [SubnetId],
        groups: [await defaultGroup()],
      },
      edits: [
        [TAGS, METADATA_TAGS],
        [{ SecurityGroupIds: [group] }, { groups: [group] }],
        [{ UserData: btoa('two\xff') }, { userData: 'two\xff' }],
        [{ InstanceType: 'medium' }, { status: 'ACTIVE', flavor: { original_name: 'medium' } }],
      ],
      inert: ['SourceDestCheck'],
    }
  },

  async 'AWS::EC2::Volume'() {
    const VolumeType = await volumeType()
    return {
      props: { Size: 1, AvailabilityZone: 'nova' },
      look: lookAtVolume,
      seen: { name: GENERATED, status: 'available', availability_zone: 'nova', volume_type: '__DEFAULT__' },
      edits: [
        [TAGS, METADATA_TAGS],
        [{ VolumeType }, { volume_type: VolumeType }],
        [{ Size: 3 }, { size: 3 }],
      ],
      lasting: { Size: 3 },
      // A change of these is refused.
      inert: ['AvailabilityZone', 'SnapshotId'],
    }
  },

  async 'AWS::EC2::VolumeAttachment'(shop) {
    const [{ id: InstanceId }, VolumeId] = await Promise.all([shop.server(), shop.id('AWS::EC2::Volume', { Size: 1 })])
    return {
      props: { InstanceId, VolumeId, Device: '/dev/sdf' },
      look: () => attachedTo(VolumeId),
      seen: { server: InstanceId },
    }
  },

  'AWS::EC2::VPC': () => ({
    props: { CidrBlock: '10.0.0.0/16' },
    async look(id) {
      const [network, routers] = [await at('networks')(id), await neutron(`/routers?tags=anneal:vpc=${id}`)]
      return network || routers.length > 0 ? { ...network, routers: routers.length } : undefined
    },
    seen: { name: GENERATED, routers: 1 },
    edits: [[TAGS, NEUTRON_TAGS]],
    inert: ['EnableDnsSupport', 'EnableDnsHostnames', 'InstanceTenancy'],
  }),

  'AWS::EC2::Subnet': async (shop) => ({
    props: {
      VpcId: await shop.id('AWS::EC2::VPC', { CidrBlock: '10.0.0.0/16' }),
      CidrBlock: '10.0.2.0/24',
      AvailabilityZone: 'nova',
    },
    look: async (id) => (await at('subnets')(id)) && { ...(await at('subnets')(id)), router: await routerOn(id) },
    seen: { name: GENERATED, cidr: '10.0.2.0/24', router: expect.any(String) },
    edits: [[TAGS, NEUTRON_TAGS]],
    inert: ['MapPublicIpOnLaunch'],
  }),

  async 'AWS::EC2::VPCGatewayAttachment'(shop) {
    const VpcId = await shop.id('AWS::EC2::VPC', { CidrBlock: '10.0.0.0/16' })
    await shop.make('AWS::EC2::RouteTable', { VpcId })
    const [first, second] = await Promise.all([1, 2].map(() => shop.id('AWS::EC2::InternetGateway', {})))
    const seen = { gateways: Array(2).fill(await publicNetwork()) }
    async function look() {
      const gateways = (await neutron(`/routers?tags=anneal:vpc=${VpcId}`)).flatMap(
        (router) => router.external_gateway_info?.network_id ?? [],
      )
      return gateways.length > 0 ? { gateways } : undefined
    }
    return { props: { VpcId, InternetGatewayId: first }, look, seen, edits: [[{ InternetGatewayId: second }, seen]] }
  },

  'AWS::EC2::RouteTable': async (shop) => ({
    props: { VpcId: (await shop.vpc({ gateway: true })).VpcId },
    look: at('routers'),
    seen: { name: GENERATED, external_gateway_info: { network_id: await publicNetwork() } },
    edits: [[TAGS, { ...NEUTRON_TAGS, external_gateway_info: { network_id: await publicNetwork() } }]],
  }),

  async 'AWS::EC2::SubnetRouteTableAssociation'(shop) {
    const { VpcId, SubnetId } = await shop.vpc()
    const [main, RouteTableId] = [await routerOn(SubnetId), await shop.id('AWS::EC2::RouteTable', { VpcId })]
    const look = async () => ((await routerOn(SubnetId)) === main ? undefined : { router: await routerOn(SubnetId) })
    return { props: { SubnetId, RouteTableId }, look, seen: { router: RouteTableId } }
  },

  'AWS::EC2::SecurityGroup'() {
    const ssh = { IpProtocol: 'tcp', FromPort: 22, ToPort: 22, CidrIp: '10.0.0.0/8' }
    const ping = { IpProtocol: 'icmp', FromPort: -1, ToPort: -1, CidrIp: '10.0.0.0/8' }
    return {
      props: { GroupDescription: 'Web', SecurityGroupIngress: [ssh] },
      look: lookAtGroup,
      seen: {
        description: matching(/^Web /),
        tags: [],
        rules: ['egress IPv4', 'egress IPv6', 'ingress IPv4 tcp 22 10.0.0.0/8'],
      },
      edits: [
        [TAGS, { tags: NEUTRON_TAGS.tags }],
        [
          { SecurityGroupEgress: [{ IpProtocol: '-1', CidrIp: '0.0.0.0/0' }] },
          { rules: ['egress IPv4', 'ingress IPv4 tcp 22 10.0.0.0/8'] },
        ],
        [
          {
            SecurityGroupIngress: [
              { ...ssh, Description: 'Office' },
              ping,
              { IpProtocol: 'udp', FromPort: 0, ToPort: 65535, CidrIpv6: 'fd00::/8' },
            ],
          },
          {
            rules: [
              'egress IPv4',
              'ingress IPv4 icmp 10.0.0.0/8',
              'ingress IPv4 tcp 22 10.0.0.0/8 Office',
              'ingress IPv6 udp fd00::/8',
            ],
          },
        ],
      ],
    }
  },

  async 'AWS::EC2::NetworkInterface'(shop) {
    const { SubnetId } = await shop.vpc()
    const group = await shop.id('AWS::EC2::SecurityGroup', { GroupDescription: 'Web' })
    return {
      props: { SubnetId, PrivateIpAddress: '10.0.1.10' },
      look: at('ports'),
      seen: { fixed_ips: [{ subnet_id: SubnetId, ip_address: '10.0.1.10' }], security_groups: [await defaultGroup()] },
      edits: [
        [TAGS, NEUTRON_TAGS],
        [{ GroupSet: [group] }, { security_groups: [group] }],
        [{ Description: 'Front' }, { description: matching(/^Front /) }],
      ],
      inert: ['SourceDestCheck'],
    }
  },

  async 'AWS::EC2::EIP'(shop) {
    const { SubnetId } = await shop.vpc({ gateway: true })
    const InstanceId = await shop.id('AWS::EC2::Instance', {
      ImageId: 'image-a',
      InstanceType: 'small',
      SubnetId,
      PrivateIpAddress: '10.0.1.10',
    })
    let allocation
    return {
      props: { Domain: 'vpc' },
      async look(address) {
        allocation ??= (await neutron(`/floatingips?floating_ip_address=${address}`))[0].id
        return at('floatingips')(allocation)
      },
      seen: { port_id: null, tags: [] },
      edits: [
        [TAGS, { tags: NEUTRON_TAGS.tags }],
        [{ InstanceId }, { fixed_ip_address: '10.0.1.10' }],
      ],
      inert: ['Domain'],
    }
  },

  async 'AWS::EC2::EIPAssociation'(shop) {
    const { SubnetId } = await shop.vpc({ gateway: true })
    const [NetworkInterfaceId, eip] = await Promise.all([
      shop.id('AWS::EC2::NetworkInterface', { SubnetId }),
      shop.make('AWS::EC2::EIP', {}),
    ])
    return {
      props: { EIP: eip.id, NetworkInterfaceId },
      look: () => associated(eip.state.attributes.AllocationId),
      seen: { port_id: NetworkInterfaceId },
    }
  },

  'AWS::S3::Bucket': () => ({
    props: {},
    look: lookAtContainer,
    seen: expect.toSatisfy(
      (live) => !live['x-container-read'] && !Object.keys(live).some((header) => header.includes('s3-tag')),
    ),
    edits: [
      [TAGS, { 'x-container-meta-s3-tag-%4eame': 'web' }],
      [{ AccessControl: 'PublicRead' }, { 'x-container-read': '.r:*,.rlistings' }],
    ],
  }),
}
