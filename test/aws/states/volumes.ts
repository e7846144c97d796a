import { describe, expect, test } from 'vitest'
import { actions, existing, fault, fresh, script, sent, writes } from './script.ts'

const PROPS = { AvailabilityZone: 'us-east-1a', Size: 10 }
const listed = (status, more) => ({
  volumeSet: { item: { volumeId: 'vol-1', status, size: 10, volumeType: 'gp2', ...more } },
})
const volume = () => existing('EC2::Volume', 'vol-1', PROPS)

test('a new volume is waited for, and can fail', async () => {
  script({ CreateVolume: { volumeId: 'vol-1' }, DescribeVolumes: [listed('creating'), listed('error')] })
  await expect((await fresh('EC2::Volume')).create(PROPS)).rejects.toThrow('vol-1 could not be made')
})

describe('a modification', () => {
  const last = (day, modificationState) => ({
    volumeModificationSet: {
      item: { startTime: `2020-01-0${day}T00:00:00Z`, modificationState, statusMessage: 'why' },
    },
  })
  const grow = async () => (await volume()).update({ ...PROPS, Size: 20 })

  test.each([
    ['no earlier one', fault('InvalidVolumeModification.NotFound')],
    ['one that completed', last(1, 'completed')],
    ['one that failed', last(1, 'failed')],
  ])('is waited for until it is optimizing, while the listing gives %s', async (_, stale) => {
    script({
      DescribeVolumes: listed('in-use'),
      DescribeVolumesModifications: [stale, stale, last(2, 'modifying'), last(2, 'optimizing')],
    })
    await grow()
    expect(sent('DescribeVolumesModifications')).toHaveLength(4)
    expect(writes()).toEqual(['ModifyVolume'])
  })

  test('that fails is reported, and does not fail the rollback', async () => {
    script({
      DescribeVolumes: listed('in-use'),
      DescribeVolumesModifications: [last(1, 'completed'), last(2, 'modifying'), last(2, 'failed')],
    })
    await expect(grow()).rejects.toThrow('The modification failed: why')
    await (await existing('EC2::Volume', 'vol-1', { ...PROPS, Size: 20 })).update(PROPS, { rollingBack: true })
    expect(writes()).toEqual(['ModifyVolume'])
  })

  test('waits until the one before has completed, and until EBS takes another', async () => {
    script({
      DescribeVolumes: listed('in-use'),
      DescribeVolumesModifications: [
        last(1, 'optimizing'),
        last(1, 'completed'),
        last(1, 'completed'),
        last(2, 'optimizing'),
      ],
      ModifyVolume: [fault('VolumeModificationRateExceeded'), {}],
    })
    await grow()
    const [look, modify] = ['DescribeVolumesModifications', 'ModifyVolume']
    expect(actions().filter((action) => action !== 'DescribeVolumes')).toEqual([look, look, modify, look, modify, look])
  })
})

test.each([
  ['completed', /in the snapshot snap-1/, ['CreateSnapshot', 'DeleteVolume']],
  ['error', /the volume stays/, ['CreateSnapshot']],
])('a final snapshot that is pending and then %s', async (end, words, calls) => {
  const snapshot = (status) => ({ snapshotId: 'snap-1', status })
  script({
    DescribeVolumes: listed('available'),
    CreateSnapshot: snapshot('pending'),
    DescribeSnapshots: [{}, {}, ...['pending', end].map((status) => ({ snapshotSet: { item: snapshot(status) } }))],
  })
  const outcome = await (await volume()).delete({ snapshot: true }).catch((error) => ({ note: error.message }))
  expect(outcome.note).toMatch(words)
  expect(writes()).toEqual(calls)
})

describe('an attachment', () => {
  const props = { VolumeId: 'vol-1', InstanceId: 'i-1', Device: '/dev/sdf' }
  const attachment = (status) => listed('in-use', { attachmentSet: { item: { instanceId: 'i-1', status } } })
  const free = listed('available')

  test('is waited for', async () => {
    script({ DescribeVolumes: [free, free, attachment('attaching'), attachment('attached')] })
    await (await fresh('EC2::VolumeAttachment')).create(props)
    expect(sent('DescribeVolumes')).toHaveLength(4)
  })

  test('fails when EC2 drops it', async () => {
    script({ DescribeVolumes: [free, attachment('attaching'), free] })
    await expect((await fresh('EC2::VolumeAttachment')).create(props)).rejects.toThrow('did not attach vol-1')
  })

  test('that is busy is waited for, and never forced', async () => {
    script({ DescribeVolumes: [...['attached', 'detaching', 'busy', 'busy'].map(attachment), free] })
    const reports = []
    await (await existing('EC2::VolumeAttachment', 'vol-1|i-1', props)).delete({ report: (text) => reports.push(text) })
    expect(sent('DetachVolume').map(({ Force }) => Force)).toEqual([undefined])
    expect(reports).toEqual([expect.stringContaining('unmount')])
  })
})
