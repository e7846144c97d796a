import { isIPv4 } from 'node:net'

/** IPv6 in its shortest form, as Neutron reports it. */
export function canonicalAddress(address: string): string {
  return address.includes(':') ? new URL(`http://[${address}]`).hostname.slice(1, -1) : address
}

function toNumber(address: string): bigint {
  if (isIPv4(address)) return address.split('.').reduce((sum, part) => (sum << 8n) + BigInt(part), 0n)
  const [head = [], tail = []] = canonicalAddress(address)
    .split('::')
    .map((half) => half.split(':').filter(Boolean))
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill('0'), ...tail]
  return groups.reduce((sum, group) => (sum << 16n) + BigInt(`0x${group}`), 0n)
}

function toAddress(value: bigint, v4: boolean): string {
  if (v4) return [24n, 16n, 8n, 0n].map((shift) => (value >> shift) & 255n).join('.')
  return canonicalAddress(
    value
      .toString(16)
      .padStart(32, '0')
      .replace(/(.{4})(?!$)/g, '$1:'),
  )
}

function rangeOf(cidr: string): { first: bigint; last: bigint; v4: boolean } {
  const [address = '', bits] = cidr.split('/')
  const v4 = isIPv4(address)
  const hostBits = (1n << BigInt(bits === undefined ? 0 : (v4 ? 32 : 128) - Number(bits))) - 1n
  return { first: toNumber(address) & ~hostBits, last: toNumber(address) | hostBits, v4 }
}

/** The same text for every spelling of one block. */
export function blockKey(cidr: string): string {
  const { first, last } = rangeOf(cidr)
  return `${first}-${last}`
}

export function contains(outer: string, inner: string): boolean {
  const [a, b] = [rangeOf(outer), rangeOf(inner)]
  return a.v4 === b.v4 && a.first <= b.first && b.last <= a.last
}

/** The gateway that Neutron gives a new subnet. */
export function defaultGateway(cidr: string): string {
  const { first, v4 } = rangeOf(cidr)
  return toAddress(v4 ? first + 1n : first, v4)
}

/** The pools that Neutron gives a new subnet: every host address but the gateway's. */
export function defaultPools(cidr: string, gateway: string | null): { start: string; end: string }[] {
  const { first, last, v4 } = rangeOf(cidr)
  const [low, high] = [first + 1n, v4 ? last - 1n : last]
  const taken = gateway === null ? first : toNumber(gateway)
  const pools: [bigint, bigint][] =
    taken < low || taken > high
      ? [[low, high]]
      : [
          [low, taken - 1n],
          [taken + 1n, high],
        ]
  return pools
    .filter(([start, end]) => start <= end)
    .map(([start, end]) => ({ start: toAddress(start, v4), end: toAddress(end, v4) }))
}
