import { DescribeNetworkInterfacesCommand, type NetworkInterface } from '@aws-sdk/client-ec2'
import { type Call, done, type Progress, type Wait } from '../../../resource/handlers.ts'
import { isFault } from '../shared/errors.ts'
import type { Command } from '../shared/service.ts'
import { poll } from '../shared/waiting.ts'
import { ec2, everyPage, where } from './service.ts'

type Filters = { readonly [name: string]: string }

const INTERFACES_GO_WITHIN_MS = 45 * 60_000
/** `AuthFailure` is the answer for an address that another service's interface still has. */
const HELD = /^(DependencyViolation|Invalid(Group|IPAddress)\.InUse|AuthFailure):/

/**
 * For `catch`, on what network interfaces can hold on to. A service such as Lambda frees its own up to 40 minutes
 * after the resource that used them has gone, so that is waited for. Any other dependant fails after a few tries.
 */
export function whileHeld(
  call: Call<unknown>,
  filters: Filters,
  holds: (one: NetworkInterface) => unknown = () => true,
): (error: unknown) => Promise<Wait> {
  return async (error) => {
    if (!isFault(error, HELD) || Date.now() - call.startedAt > INTERFACES_GO_WITHIN_MS) throw error
    const listed = await everyPage(
      call,
      (NextToken) => new DescribeNetworkInterfacesCommand({ ...where(filters), NextToken }),
      (page) => page.NetworkInterfaces,
    )
    const held = listed.find((one) => (one.RequesterManaged || one.InterfaceType === 'lambda') && holds(one))
    if (!held) throw error
    if (!call.resume) call.report(`Waiting for AWS to free ${held.NetworkInterfaceId} (${held.Description})`)
    return poll(call, { resume: 'held', cancellable: true })
  }
}

export function deleteOnceFree(call: Call<unknown>, command: Command<unknown>, filters: Filters): Promise<Progress> {
  return ec2.remove(call, command).then(() => done(), whileHeld(call, filters))
}
