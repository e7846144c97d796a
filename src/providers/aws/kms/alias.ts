import {
  CreateAliasCommand,
  DeleteAliasCommand,
  DescribeKeyCommand,
  type KeyMetadata,
  UpdateAliasCommand,
} from '@aws-sdk/client-kms'
import { type Call, done } from '../../../resource/handlers.ts'
import { touches } from '../shared/changes.ts'
import { retrying } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { removed } from '../shared/lag.ts'
import { claim, createClaimed, hasClaimed } from '../shared/ownership.ts'
import { kms, NOT_FOUND } from './service.ts'

interface Alias {
  readonly AliasName: string
  readonly TargetKeyId: string
}

async function keyBehind(call: Call<Alias>, alias: string): Promise<KeyMetadata | undefined> {
  return (await kms.find(call, new DescribeKeyCommand({ KeyId: alias })))?.KeyMetadata
}

const isTarget = (key: KeyMetadata | undefined, { TargetKeyId }: Alias) =>
  key !== undefined && [key.KeyId, key.Arn].includes(TargetKeyId)

async function own(call: Call<Alias>): Promise<string | undefined> {
  const { AliasName } = call.props
  return hasClaimed(call) && isTarget(await keyBehind(call, AliasName), call.props) ? AliasName : undefined
}

export default direct<Alias>({
  properties: ['AliasName', 'TargetKeyId'],

  async create(call) {
    const { AliasName } = call.props
    const claimed = await claim(call, AliasName, () => keyBehind(call, AliasName))
    if (claimed) return claimed
    // The alias that an earlier try made may not show yet.
    const lag = call.repeated ? /^(NotFound|AlreadyExists)Exception:/ : NOT_FOUND
    const make = () => kms.send(call, new CreateAliasCommand(call.props)).catch(retrying(lag))
    await createClaimed<unknown>(call, () => own(call), make)
    return done({ physicalId: AliasName })
  },

  find: own,

  async read(call) {
    const key = await keyBehind(call, call.physicalId)
    const TargetKeyId = isTarget(key, call.props) ? call.props.TargetKeyId : key?.KeyId
    return key && { props: { AliasName: call.physicalId, TargetKeyId } }
  },

  async update(call) {
    if (touches(call, 'TargetKeyId'))
      await kms.send(call, new UpdateAliasCommand(call.props)).catch(retrying(NOT_FOUND))
    return done()
  },

  async delete(call) {
    return removed(call, await kms.remove(call, new DeleteAliasCommand({ AliasName: call.physicalId })))
  },
})
