import { fingerprint, isList, isMap, own, type Props, Unknown, type Value } from '../../../model/value.ts'
import {
  anything,
  boolean,
  dictionary,
  integer,
  list,
  object,
  oneOf,
  type PropsOf,
  text,
} from '../../../resource/define.ts'
import type { Effect, Rule, Verdict } from '../../../resource/facts.ts'
import { isUuid } from '../shared/references.ts'
import { echo, IN_PLACE, isAddress, metadata, name, tags } from '../shared/tables.ts'

const RESIZE: Verdict = { effect: 'some-interruption', note: 'the server is resized, which restarts it' }
const REBUILD: Verdict = { effect: 'some-interruption', note: 'the server is rebuilt, which rewrites its root disk' }
const REPLACE: Verdict = { effect: 'replacement' }

/** A change from a name to an id, or back, may be no change at all. Only the cloud can tell. */
export function mayBeRespelled(before: Value | undefined, after: Value | undefined): boolean {
  const isId = (reference: string) => isUuid(reference) || /^\d+$/.test(reference)
  return typeof before === 'string' && typeof after === 'string' && isId(before) !== isId(after)
}

function byPolicy(policy: string, verdicts: Record<string, Verdict>, summary: string, names?: string): Rule {
  return {
    worst: 'replacement',
    summary: `${policy} decides: ${summary}`,
    decide({ before, after, next }) {
      const chosen = next[policy]
      // Nova cannot move a server between booting from an image and from a volume.
      if (before === undefined || after === undefined) return REPLACE
      const verdict = typeof chosen === 'string' ? own(verdicts, chosen) : undefined
      if (!verdict) return { ...REPLACE, condition: `it depends on ${policy}` }
      return names && mayBeRespelled(before, after)
        ? {
            ...verdict,
            condition: 'the name and the id may mean the same',
            differs: `another ${names}=${JSON.stringify([before, after])}`,
          }
        : verdict
    },
  }
}

const interfaces: Rule = {
  worst: 'replacement',
  summary:
    'adding an interface interrupts nothing and removing one does; leaving the choice to Nova, or ceasing to, replaces',
  decide({ before, after }): Effect | Verdict {
    const isAutomatic = (value: Value | undefined) => isList(value) && value.length === 0
    if (before instanceof Unknown || after instanceof Unknown)
      return { ...REPLACE, condition: 'the list is not known yet' }
    if (!isList(before) || !isList(after) || isAutomatic(before) || isAutomatic(after)) return REPLACE
    const kept = after.map(fingerprint)
    const removes = before.map(fingerprint).some((key) => !kept.includes(key) || !kept.splice(kept.indexOf(key), 1))
    return removes ? { effect: 'some-interruption', note: 'an interface is detached' } : 'no-interruption'
  },
}

const nic = { network: text(), subnet: text(), fixed_ip: text({ check: isAddress }), port: text() }

export type Nic = PropsOf<typeof nic>

function checkNic({ network, subnet, fixed_ip, port }: Nic): string | undefined {
  if (port === undefined) return (network ?? subnet) === undefined ? 'needs a port, a network or a subnet' : undefined
  return (network ?? subnet ?? fixed_ip) === undefined ? undefined : 'takes nothing beside a port'
}

const disk = {
  volume_id: text(),
  snapshot_id: text(),
  image: text(),
  volume_size: integer(),
  boot_index: integer(),
  device_name: text(),
  delete_on_termination: boolean(),
}

export type Disk = PropsOf<typeof disk>

function checkDisk({ volume_id, snapshot_id, image }: Disk): string | undefined {
  return [volume_id, snapshot_id, image].filter(Boolean).length === 1
    ? undefined
    : 'needs one of volume_id, snapshot_id and image'
}

export const properties = {
  name,
  metadata,
  tags,
  flavor: text({
    required: true,
    change: byPolicy('flavor_update_policy', { RESIZE, REPLACE }, 'RESIZE interrupts and REPLACE replaces', 'flavor'),
  }),
  image: text({
    change: byPolicy(
      'image_update_policy',
      { REBUILD, REBUILD_PRESERVE_EPHEMERAL: REBUILD, REPLACE },
      'a rebuild interrupts and REPLACE replaces',
      'image',
    ),
  }),
  user_data: text({
    default: '',
    // Nova takes 65,535 bytes of base64.
    check: (data) => (Buffer.byteLength(data) > 49_149 ? 'must be at most 49,149 bytes long' : undefined),
    change: byPolicy(
      'user_data_update_policy',
      { REPLACE, REBUILD, IGNORE: { effect: 'no-interruption', note: 'the server keeps its old user data' } },
      'REPLACE replaces, REBUILD interrupts and IGNORE does nothing',
    ),
  }),
  flavor_update_policy: text({ ...IN_PLACE, default: 'RESIZE', check: oneOf('RESIZE', 'REPLACE') }),
  image_update_policy: text({
    ...IN_PLACE,
    default: 'REBUILD',
    check: oneOf('REBUILD', 'REPLACE', 'REBUILD_PRESERVE_EPHEMERAL'),
  }),
  user_data_update_policy: text({ ...IN_PLACE, default: 'REPLACE', check: oneOf('REPLACE', 'IGNORE', 'REBUILD') }),
  user_data_format: text({ default: 'HEAT_CFNTOOLS', check: oneOf('HEAT_CFNTOOLS', 'RAW') }),
  networks: list(object(nic, { check: checkNic }), { change: interfaces, default: [] }),
  security_groups: list(text(), { unordered: true, default: [] }),
  key_name: text(),
  availability_zone: text(),
  config_drive: boolean(),
  scheduler_hints: dictionary(anything()),
  block_device_mapping_v2: list(object(disk, { check: checkDisk })),
}

/** `user_data_base64` stands in for `user_data` where that may not be text. */
export type ServerProps = PropsOf<typeof properties> & { readonly user_data_base64?: string }

const ofInterfaces = { from: ['networks'] }

export const attributes = {
  name: echo('name'),
  tags: { from: ['tags'] },
  addresses: ofInterfaces,
  networks: ofInterfaces,
  first_address: ofInterfaces,
  accessIPv4: { from: [] },
  accessIPv6: { from: [] },
  show: {},
}

export function validate(props: Props): string[] {
  const { image, block_device_mapping_v2: disks, networks, security_groups: groups } = props
  const problems: string[] = []
  if (image === undefined && disks === undefined) problems.push('Give image or block_device_mapping_v2.')
  if (image === undefined && props.user_data_update_policy === 'REBUILD')
    problems.push('user_data_update_policy REBUILD needs image: a server that boots from a volume is not rebuilt.')
  const hasPort = isList(networks) && networks.some((entry) => isMap(entry) && entry.port !== undefined)
  if (hasPort && isList(groups) && groups.length > 0)
    problems.push('security_groups cannot be given with a port. Set them on the port.')
  return problems
}
