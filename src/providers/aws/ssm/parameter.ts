import {
  AddTagsToResourceCommand,
  DeleteParameterCommand,
  DescribeParametersCommand,
  GetParameterCommand,
  ListTagsForResourceCommand,
  PutParameterCommand,
  type PutParameterRequest,
  RemoveTagsFromResourceCommand,
} from '@aws-sdk/client-ssm'
import type { JsonMap } from '../../../model/value.ts'
import {
  type Call,
  done,
  type Progress,
  ResourceError,
  type Tags,
  type UpdateCall,
} from '../../../resource/handlers.ts'
import { changedValues, pick, touches } from '../shared/changes.ts'
import { isFault } from '../shared/errors.ts'
import { direct, keysOf } from '../shared/handler.ts'
import { arnOf } from '../shared/naming.ts'
import { observed } from '../shared/observe.ts'
import { createOnce, type Holder, ownName } from '../shared/ownership.ts'
import { initialTagList, retag, tagList, tagMap, visibleTags } from '../shared/tags.ts'
import { PENDING, stages } from '../shared/waiting.ts'
import { ssm } from './service.ts'

// A list with one empty policy is how PutParameter removes them all.
const DEFAULTS = { AllowedPattern: '', DataType: 'text', Description: '', Policies: '[{}]', Tier: 'Standard' } as const
const SETTINGS = [...keysOf(DEFAULTS), 'Type', 'Value'] as const
const IMAGE_CHECK_MS = 120_000

type Parameter = Pick<PutParameterRequest, (typeof SETTINGS)[number]> & { readonly Name?: string; readonly Tags?: Tags }

const tagged = (ResourceId: string) => ({ ResourceType: 'Parameter', ResourceId }) as const

async function tagsOf(call: Call<Parameter>, name: string): Promise<Tags | undefined> {
  const found = await ssm.find(call, new ListTagsForResourceCommand(tagged(name)))
  return found && tagMap(found.TagList)
}

function holder(call: Call<Parameter>): Holder {
  // The prefix keeps a stack called aws-something clear of the names that SSM reserves.
  const name = call.props.Name ?? `CFN-${call.generateName({ maxLength: 128 })}`
  return { name, fixed: call.props.Name !== undefined, tags: () => tagsOf(call, name) }
}

function attributesOf(call: Call<Parameter>, name: string, { Type, Value }: Parameter): JsonMap {
  return { Type, Value, Arn: arnOf(call, 'ssm', `parameter/${name.replace(/^\//, '')}`) }
}

/** SSM checks an image id after it has answered, and drops a bad one without a word. */
async function stored(call: Call<Parameter>, Name: string): Promise<typeof PENDING | undefined> {
  if (call.props.DataType !== 'aws:ec2:image') return undefined
  if ((await ssm.find(call, new GetParameterCommand({ Name })))?.Parameter?.Value === call.props.Value) return undefined
  if (Date.now() - call.startedAt < IMAGE_CHECK_MS) return PENDING
  throw new ResourceError(`SSM did not accept the value of ${Name} as an image id.`)
}

async function write(call: Call<Parameter>, name: string, put: () => Promise<unknown>): Promise<Progress> {
  const waiting = await stages(call, { put, stored: () => stored(call, name) })
  return waiting ?? done({ physicalId: name, attributes: attributesOf(call, name, call.props) })
}

/** An advanced parameter cannot become a standard one. That fails only an update that asks for just this. */
async function overwrite(call: UpdateCall<Parameter>): Promise<string | undefined> {
  const input = {
    ...pick(call.props, SETTINGS),
    ...changedValues(call, DEFAULTS),
    Name: call.physicalId,
    Overwrite: true,
  }
  try {
    await ssm.send(call, new PutParameterCommand(input))
    return undefined
  } catch (error) {
    const isAskedFor = !call.rollingBack && touches(call, 'Tier') && call.props.Tier === 'Standard'
    if (isAskedFor || !isFault(error, /downgrade a parameter/)) throw error
    await ssm.send(call, new PutParameterCommand({ ...input, Tier: 'Advanced' }))
    return 'Tier stays Advanced: a parameter cannot return to the standard tier.'
  }
}

export default direct<Parameter>({
  properties: [...SETTINGS, 'Name', 'Tags'],

  create(call) {
    const parameter = holder(call)
    const input = { ...pick(call.props, SETTINGS), Name: parameter.name, Tags: initialTagList(call, parameter.fixed) }
    const put = () => ssm.send(call, new PutParameterCommand(input))
    return write(call, parameter.name, () => createOnce(call, parameter, put, /^ParameterAlreadyExists:/))
  },

  find: (call) => ownName(call, holder(call)),

  async read(call) {
    const Name = call.physicalId
    const ParameterFilters = [{ Key: 'Name', Option: 'Equals', Values: [Name] }]
    const [found, [details], tags] = await Promise.all([
      ssm.find(call, new GetParameterCommand({ Name })),
      ssm.list(
        call,
        (NextToken) => new DescribeParametersCommand({ ParameterFilters, NextToken }),
        (page) => [page.Parameters, page.NextToken],
      ),
      tagsOf(call, Name),
    ])
    if (!found?.Parameter) return undefined
    const { Type, Value, DataType } = found.Parameter
    const live = {
      ...pick(details ?? {}, ['AllowedPattern', 'Description']),
      // Intelligent-Tiering is a way to choose a tier, and is never reported as one.
      ...(call.props.Tier !== 'Intelligent-Tiering' && { Tier: details?.Tier }),
      Type,
      Value,
      DataType,
      Name: call.props.Name && Name,
      Tags: visibleTags(call, tags),
    }
    return { props: observed(call.props, live, DEFAULTS), attributes: attributesOf(call, Name, { Type, Value }) }
  },

  async update(call) {
    const Name = call.physicalId
    let note: string | undefined
    const progress = await write(call, Name, async () => {
      if (touches(call, ...SETTINGS)) note = await overwrite(call)
      await retag(
        call,
        (tags) => ssm.send(call, new AddTagsToResourceCommand({ ...tagged(Name), Tags: tagList(tags) })),
        (TagKeys) => ssm.send(call, new RemoveTagsFromResourceCommand({ ...tagged(Name), TagKeys })),
      )
    })
    return progress.kind === 'done' ? { ...progress, note } : progress
  },

  async delete(call) {
    await ssm.remove(call, new DeleteParameterCommand({ Name: call.physicalId }))
    return done()
  },
})
