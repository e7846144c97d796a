import { expect, test } from 'vitest'
import { parityPages } from '../../scripts/parity/pages.ts'
import { text } from '../../src/resource/define.ts'

const facts = (type, properties) => ({ type, properties, attributes: {}, updatable: true })
const declared = [
  [
    { type: 'AWS::EC2::Volume', target: 'aws', properties: ['Size', 'Iops'], testedAgainst: 'an emulator' },
    {
      type: 'AWS::EC2::Volume',
      target: 'openstack',
      properties: ['Size'],
      testedAgainst: 'a | b',
      notes: ['It is a Cinder volume.'],
      facts: facts('AWS::EC2::Volume', { Size: text() }),
    },
  ],
  [
    {
      type: 'Local::File',
      target: 'local',
      properties: ['Mode'],
      testedAgainst: 'the file system',
      facts: facts('Local::File', { Mode: text({ change: 'no-interruption' }) }),
    },
  ],
]
const pages = parityPages(new Map(declared.map((handlers) => [handlers[0].type, handlers])))

test('a service page sets each target beside AWS', () => {
  const page = pages.get('parity/aws-ec2.md')
  expect(page).toMatch(/^\| `Size` \| .*cannot shrink \| .* \| as AWS \| replacement \|$/m)
  expect(page).toMatch(/^\| `Throughput` \| no-interruption \| .* \| through Cloud Control \| refused \|$/m)
  expect(page).toContain('  - It is a Cinder volume.')
  expect(pages.get('parity/local.md')).toContain('| `Mode` | no-interruption |')
})

test('the summary tells what each handler covers and was tested against', () => {
  const page = pages.get('parity.md')
  expect(page).toMatch(/\(parity\/aws-ec2.md#awsec2volume\) \| `aws` \| 2 of \d+ \| an emulator \|/)
  expect(page).toContain('| a \\| b |')
  expect(page).toContain('through Cloud Control | a local server only')
})
