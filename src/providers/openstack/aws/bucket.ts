import { unescape as decode } from 'node:querystring'
import { type ContainerProps, handlers as container } from '../swift/container.ts'
import { defineAwsType } from './facts.ts'
import { allTags, observeTags, type Tagged } from './tags.ts'
import { translate } from './translate.ts'

type Bucket = Tagged & { readonly BucketName?: string; readonly AccessControl?: string }

const PUBLIC_READ = '.r:*,.rlistings'
const TAG = 's3-tag-'

/** Header names ignore case and allow few characters, so every other one is written as its bytes. */
function headerKey(key: string): string {
  return TAG + key.replace(/[^a-z0-9.-]/gu, (character) => Buffer.from(character).toString('hex').replace(/../g, '%$&'))
}

export default defineAwsType(
  {
    type: 'AWS::S3::Bucket',
    properties: ['BucketName', 'Tags'],
    only: { AccessControl: ['Private', 'PublicRead'] },
    attributes: ['DomainName', 'WebsiteURL'],
    shared: ['DomainName'],
  },
  translate<Bucket, ContainerProps>(container, {
    to: ({ props, tags }, call) => ({
      name: props.BucketName ?? call.generateName({ maxLength: 63, lowercase: true }),
      'X-Container-Read': props.AccessControl === 'PublicRead' ? PUBLIC_READ : undefined,
      'X-Container-Meta': Object.fromEntries(
        Object.entries(allTags({ props, tags })).map(([key, value]) => [headerKey(key), value]),
      ),
      PurgeOnDelete: false,
    }),
    from(live, call) {
      const tags = Object.entries(live['X-Container-Meta'] ?? {}).filter(([key]) => key.startsWith(TAG))
      return {
        BucketName: call.props.BucketName && live.name,
        AccessControl: live['X-Container-Read']?.includes('.r:*')
          ? 'PublicRead'
          : call.props.AccessControl && 'Private',
        Tags: observeTags(Object.fromEntries(tags.map(([key, value]) => [decode(key.slice(TAG.length)), value])), call),
      }
    },
    attributes: ({ DomainName, WebsiteURL }) => ({ DomainName, WebsiteURL }),
  }),
)
