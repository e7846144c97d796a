import { BlockList, isIP } from 'node:net'

/** EC2 stores a range in canonical form, so that `10.0.0.7/24` comes back as `10.0.0.0/24`. */
export function sameRange(a: string | undefined, b: string | undefined): boolean {
  if (a === b) return true
  const [[base = '', bits], [address = '', otherBits]] = [a?.split('/') ?? [], b?.split('/') ?? []]
  const version = isIP(base)
  if (!version || version !== isIP(address) || bits === undefined || bits !== otherBits) return false
  const [range, family] = [new BlockList(), version === 4 ? 'ipv4' : 'ipv6'] as const
  range.addSubnet(base, Number(bits), family)
  return range.check(address, family)
}

/** A live range, as the template spells it. */
export function rangeAs(declared: string | undefined, live: string | undefined): string | undefined {
  return sameRange(live, declared) ? declared : live
}
