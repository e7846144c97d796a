import {
  CreateLaunchTemplateCommand,
  CreateLaunchTemplateVersionCommand,
  DeleteLaunchTemplateCommand,
  DescribeLaunchTemplatesCommand,
  DescribeLaunchTemplateVersionsCommand,
  type LaunchTemplate as Live,
  type RequestLaunchTemplateData,
} from '@aws-sdk/client-ec2'
import { type Call, done } from '../../../resource/handlers.ts'
import { pick, touches } from '../shared/changes.ts'
import { alreadyExists, isFault, present } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { observed, whereDeclared } from '../shared/observe.ts'
import type { TagList } from '../shared/tags.ts'
import { ec2, everyPage } from './service.ts'
import { liveTags, retagEc2, Tagged } from './tagged.ts'

interface LaunchTemplate {
  readonly LaunchTemplateName?: string
  readonly LaunchTemplateData: RequestLaunchTemplateData
  readonly VersionDescription?: string
  readonly TagSpecifications?: readonly { readonly ResourceType?: string; readonly Tags?: TagList }[]
}

const VERSIONED = ['LaunchTemplateData', 'VersionDescription'] as const

const templates = new Tagged<Live>({
  resourceType: 'launch-template',
  idempotent: true,
  list: (caller, { ids, Filters }) =>
    everyPage(
      caller,
      (NextToken) => new DescribeLaunchTemplatesCommand({ LaunchTemplateIds: ids, Filters, NextToken }),
      (page) => page.LaunchTemplates,
    ),
  idOf: (template) => template.LaunchTemplateId,
})

/** A state with the template's own tags where other types have theirs. */
function withTags<State extends { readonly props: LaunchTemplate }>(state: State): State {
  const Tags = state.props.TagSpecifications?.flatMap((specification) => specification.Tags ?? [])
  return { ...state, props: { ...state.props, Tags } }
}

const isForLaunches = ({ ResourceType }: { ResourceType?: string }) => ResourceType !== 'launch-template'

const attributesOf = (template: Live) => ({
  LaunchTemplateId: template.LaunchTemplateId,
  DefaultVersionNumber: String(template.DefaultVersionNumber),
  LatestVersionNumber: String(template.LatestVersionNumber),
})

function versionOf({ props, token }: Call<LaunchTemplate>) {
  const spot = props.LaunchTemplateData.InstanceMarketOptions?.SpotOptions
  const LaunchTemplateData = structuredClone(props.LaunchTemplateData)
  // The one member that a template and the SDK type differently.
  if (spot?.ValidUntil)
    Object.assign(LaunchTemplateData.InstanceMarketOptions?.SpotOptions ?? {}, {
      ValidUntil: new Date(spot.ValidUntil),
    })
  return { LaunchTemplateData, VersionDescription: props.VersionDescription, ClientToken: token }
}

export default direct<LaunchTemplate>({
  properties: ['LaunchTemplateName', ...VERSIONED, 'TagSpecifications'],

  create: (call) =>
    templates.create(
      withTags(call),
      async (tags) => {
        const LaunchTemplateName = call.props.LaunchTemplateName ?? call.generateName({ maxLength: 128 })
        const command = new CreateLaunchTemplateCommand({ LaunchTemplateName, ...versionOf(call), ...tags })
        try {
          return (await ec2.send(call, command)).LaunchTemplate?.LaunchTemplateId
        } catch (error) {
          throw isFault(error, /^InvalidLaunchTemplateName\.AlreadyExists/) ? alreadyExists(LaunchTemplateName) : error
        }
      },
      (physicalId) => {
        const first = { LaunchTemplateId: physicalId, DefaultVersionNumber: 1, LatestVersionNumber: 1 }
        return done({ physicalId, attributes: attributesOf(first) })
      },
    ),

  find: (call) => templates.find(call),

  async read(call) {
    const template = await templates.get(call, call.physicalId)
    if (!template) return undefined
    const query = { LaunchTemplateId: call.physicalId, Versions: [String(template.LatestVersionNumber)] }
    const [version = {}] =
      (await ec2.get(call, new DescribeLaunchTemplateVersionsCommand(query))).LaunchTemplateVersions ?? []
    const data = version.LaunchTemplateData
    const Tags = liveTags(withTags(call), template)
    const live = {
      ...whereDeclared(call.props, pick(template, ['LaunchTemplateName'])),
      VersionDescription: version.VersionDescription,
      LaunchTemplateData: { ...data, TagSpecifications: data?.TagSpecifications?.filter(isForLaunches) },
      TagSpecifications: Tags.length > 0 ? [{ ResourceType: 'launch-template', Tags }] : undefined,
    }
    return { props: observed(call.props, live), attributes: attributesOf(template) }
  },

  async update(call) {
    const LaunchTemplateId = call.physicalId
    await retagEc2({ ...withTags(call), earlier: call.earlier.map(withTags) })
    if (!touches(call, ...VERSIONED)) return done()
    const command = new CreateLaunchTemplateVersionCommand({ LaunchTemplateId, ...versionOf(call) })
    const { LaunchTemplateVersion } = await ec2.send(call, command)
    return done({
      attributes: { LatestVersionNumber: String(present(LaunchTemplateVersion?.VersionNumber, 'a version')) },
    })
  },

  async delete(call) {
    await ec2.remove(call, new DeleteLaunchTemplateCommand({ LaunchTemplateId: call.physicalId }))
    return done()
  },
})
