import {
  AddRoleToInstanceProfileCommand,
  CreateInstanceProfileCommand,
  DeleteInstanceProfileCommand,
  GetInstanceProfileCommand,
  type InstanceProfile as LiveProfile,
  RemoveRoleFromInstanceProfileCommand,
} from '@aws-sdk/client-iam'
import { type Call, done } from '../../../resource/handlers.ts'
import { touches } from '../shared/changes.ts'
import { retrying, vanished, visible } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { removed, retryingEarly } from '../shared/lag.ts'
import { nameFor } from '../shared/naming.ts'
import { observed } from '../shared/observe.ts'
import { createOnce, type Holder, ownName } from '../shared/ownership.ts'
import { initialTagList, tagMap } from '../shared/tags.ts'
import { ENTITY_EXISTS, iam, NO_ENTITY } from './service.ts'

interface InstanceProfile {
  readonly InstanceProfileName?: string
  readonly Path?: string
  readonly Roles: readonly string[]
}
type ProfileCall = Call<InstanceProfile>

async function liveProfile(call: ProfileCall, InstanceProfileName: string): Promise<LiveProfile | undefined> {
  return (await iam.find(call, new GetInstanceProfileCommand({ InstanceProfileName })))?.InstanceProfile
}

function holder(call: ProfileCall): Holder {
  const name = nameFor(call, call.props.InstanceProfileName, { maxLength: 128 })
  return { ...name, tags: () => liveProfile(call, name.name).then((profile) => profile && tagMap(profile.Tags)) }
}

const rolesOf = (profile: LiveProfile) => (profile.Roles ?? []).map(({ RoleName = '' }) => RoleName)

/** A profile holds one role, so the old one has to leave first. */
async function setRoles(call: ProfileCall, profile: LiveProfile, wanted: readonly string[]): Promise<void> {
  const { InstanceProfileName } = profile
  for (const RoleName of rolesOf(profile).filter((role) => !wanted.includes(role))) {
    await iam.remove(call, new RemoveRoleFromInstanceProfileCommand({ InstanceProfileName, RoleName }))
  }
  for (const RoleName of wanted.filter((role) => !rolesOf(profile).includes(role))) {
    await iam
      .send(call, new AddRoleToInstanceProfileCommand({ InstanceProfileName, RoleName }))
      .catch(retrying(NO_ENTITY))
      // The role that has left may still be counted.
      .catch(retryingEarly(call, /^LimitExceeded/))
  }
}

export default direct<InstanceProfile>({
  properties: ['InstanceProfileName', 'Path', 'Roles'],
  notes: ['It is complete once IAM has it. CloudFormation waits about two minutes more for EC2 to learn of it.'],

  async create(call) {
    const profile = holder(call)
    const input = {
      InstanceProfileName: profile.name,
      Path: call.props.Path,
      Tags: initialTagList(call, profile.fixed),
    }
    const made = await createOnce(
      call,
      profile,
      () => iam.send(call, new CreateInstanceProfileCommand(input)),
      ENTITY_EXISTS,
    )
    const live = visible(made?.InstanceProfile ?? (await liveProfile(call, profile.name)), profile.name)
    await setRoles(call, live, call.props.Roles)
    return done({ physicalId: profile.name, attributes: { Arn: live.Arn } })
  },

  find: (call) => ownName(call, holder(call)),

  async read(call) {
    const profile = await liveProfile(call, call.physicalId)
    if (!profile) return undefined
    const live = {
      InstanceProfileName: call.props.InstanceProfileName && call.physicalId,
      Path: profile.Path,
      Roles: rolesOf(profile),
    }
    return { props: observed(call.props, live, { Path: '/' }), attributes: { Arn: profile.Arn } }
  },

  async update(call) {
    if (!touches(call, 'Roles')) return done()
    const profile = await liveProfile(call, call.physicalId)
    if (!profile) throw vanished(call.physicalId)
    await setRoles(call, profile, call.props.Roles)
    return done()
  },

  async delete(call) {
    const profile = await liveProfile(call, call.physicalId)
    if (profile) await setRoles(call, profile, [])
    return removed(
      call,
      await iam.remove(call, new DeleteInstanceProfileCommand({ InstanceProfileName: call.physicalId })),
    )
  },
})
