import { isIPv4, isIPv6, SocketAddress } from 'node:net'
import { Misuse } from '../expression.ts'

function groupsOf(address: string): number[] {
  if (isIPv4(address)) return address.split('.').map(Number)
  const [head = [], tail = []] = address.split('::').map((half) => (half ? half.split(':') : []))
  return [...head, ...Array<string>(8 - head.length - tail.length).fill('0'), ...tail].map((group) =>
    Number.parseInt(group, 16),
  )
}

/** The first `count` subnets of a block, each with `hostBits` bits of address. */
export function subnets(block: string, count: number, hostBits: number): string[] {
  const [, address = '', prefix = ''] = /^([\da-f:]+|[\d.]+)\/(\d{1,3})$/i.exec(block) ?? []
  const [width, groupBits] = isIPv4(address) ? [32, 8] : [128, 16]
  const blockBits = width - Number(prefix)
  if ((!isIPv4(address) && !isIPv6(address)) || blockBits < 0)
    throw new Misuse(`needs a block such as 10.0.0.0/16, not ${block}`)
  if (!Number.isInteger(count) || count < 1 || count > 256) throw new Misuse('makes from 1 to 256 subnets')
  if (!Number.isInteger(hostBits) || hostBits < 0 || count > 2 ** (blockBits - hostBits)) {
    throw new Misuse(`cannot fit ${count} subnets of ${hostBits} bits into ${block}`)
  }
  const whole = groupsOf(address).reduce((sum, group) => (sum << BigInt(groupBits)) + BigInt(group), 0n)
  const base = (whole >> BigInt(blockBits)) << BigInt(blockBits)
  return Array.from({ length: count }, (_, n) => {
    const start = base + (BigInt(n) << BigInt(hostBits))
    const groups = Array.from({ length: width / groupBits }, (_, g) =>
      BigInt.asUintN(groupBits, start >> BigInt(width - groupBits * (g + 1))),
    )
    const text =
      width === 32
        ? groups.join('.')
        : new SocketAddress({ address: groups.map((group) => group.toString(16)).join(':'), family: 'ipv6' }).address
    return `${text}/${width - hostBits}`
  })
}
