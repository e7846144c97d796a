import {
  DeleteAlarmsCommand,
  DescribeAlarmsCommand,
  ListTagsForResourceCommand,
  PutMetricAlarmCommand,
  type PutMetricAlarmInput,
  TagResourceCommand,
  UntagResourceCommand,
} from '@aws-sdk/client-cloudwatch'
import { type Call, done, type Tags } from '../../../resource/handlers.ts'
import { pick, touches } from '../shared/changes.ts'
import { direct } from '../shared/handler.ts'
import { arnOf, nameFor } from '../shared/naming.ts'
import { observed } from '../shared/observe.ts'
import { createOnce, type Holder, ownName } from '../shared/ownership.ts'
import { initialTagList, retag, type TagList, tagList, tagMap, visibleTags } from '../shared/tags.ts'
import { cloudwatch } from './service.ts'

const SETTINGS = [
  'ActionsEnabled',
  'AlarmActions',
  'AlarmDescription',
  'ComparisonOperator',
  'DatapointsToAlarm',
  'Dimensions',
  'EvaluateLowSampleCountPercentile',
  'EvaluationPeriods',
  'ExtendedStatistic',
  'InsufficientDataActions',
  'MetricName',
  'Metrics',
  'Namespace',
  'OKActions',
  'Period',
  'Statistic',
  'Threshold',
  'ThresholdMetricId',
  'TreatMissingData',
  'Unit',
] as const

const DEFAULTS = { ActionsEnabled: true, TreatMissingData: 'missing', Metrics: [{ ReturnData: true }] }

interface Alarm extends Pick<PutMetricAlarmInput, (typeof SETTINGS)[number]> {
  readonly AlarmName?: string
  readonly Tags?: TagList
}

const alarmArn = (call: Call<Alarm>, name: string) => arnOf(call, 'cloudwatch', `alarm:${name}`)

function describe(call: Call<Alarm>, name: string) {
  const input = { AlarmNames: [name], AlarmTypes: ['MetricAlarm' as const, 'CompositeAlarm' as const] }
  return cloudwatch.get(call, new DescribeAlarmsCommand(input))
}

async function tagsOf(call: Call<Alarm>, name: string): Promise<Tags> {
  return tagMap(
    (await cloudwatch.find(call, new ListTagsForResourceCommand({ ResourceARN: alarmArn(call, name) })))?.Tags,
  )
}

function holder(call: Call<Alarm>): Holder {
  const name = nameFor(call, call.props.AlarmName, { maxLength: 255 })
  return {
    ...name,
    async tags() {
      const { MetricAlarms = [], CompositeAlarms = [] } = await describe(call, name.name)
      return MetricAlarms.length + CompositeAlarms.length > 0 ? tagsOf(call, name.name) : undefined
    },
  }
}

/** PutMetricAlarm replaces the whole alarm, so what is left out returns to its default. */
function put(call: Call<Alarm>, AlarmName: string, Tags?: PutMetricAlarmInput['Tags']): Promise<unknown> {
  const ActionsEnabled = call.props.ActionsEnabled ?? DEFAULTS.ActionsEnabled
  return cloudwatch.send(
    call,
    new PutMetricAlarmCommand({ ...pick(call.props, SETTINGS), ActionsEnabled, AlarmName, Tags }),
  )
}

export default direct<Alarm>({
  properties: [...SETTINGS, 'AlarmName', 'Tags'],

  async create(call) {
    const alarm = holder(call)
    await createOnce(call, alarm, () => put(call, alarm.name, initialTagList(call, alarm.fixed)))
    return done({ physicalId: alarm.name, attributes: { Arn: alarmArn(call, alarm.name) } })
  },

  find: (call) => ownName(call, holder(call)),

  async read(call) {
    const name = call.physicalId
    const [{ MetricAlarms: [alarm] = [] }, tags] = await Promise.all([describe(call, name), tagsOf(call, name)])
    if (!alarm) return undefined
    const live = {
      ...pick(alarm, SETTINGS),
      AlarmName: call.props.AlarmName && name,
      Tags: tagList(visibleTags(call, tags)),
    }
    return { props: observed(call.props, live, DEFAULTS), attributes: { Arn: alarmArn(call, name) } }
  },

  async update(call) {
    const ResourceARN = alarmArn(call, call.physicalId)
    if (touches(call, ...SETTINGS)) await put(call, call.physicalId)
    await retag(
      call,
      (tags) => cloudwatch.send(call, new TagResourceCommand({ ResourceARN, Tags: tagList(tags) })),
      (TagKeys) => cloudwatch.send(call, new UntagResourceCommand({ ResourceARN, TagKeys })),
    )
    return done()
  },

  async delete(call) {
    await cloudwatch.remove(call, new DeleteAlarmsCommand({ AlarmNames: [call.physicalId] }))
    return done()
  },
})
