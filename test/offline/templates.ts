import { planOffline } from '../../src/offline.ts'

export const inline = (template) => ({ text: JSON.stringify(template, null, 1) })
export const between = (before, after, more = {}) =>
  planOffline({ from: inline(before), template: inline(after), ...more })

/** Each change as `ID outcome`, with `?` when it is not certain. */
export const summary = ({ changes }) =>
  changes.map(({ logicalId, action, effect, certain }) => `${logicalId} ${effect ?? action}${certain ? '' : '?'}`)

export const queue = (Properties = {}, more = {}) => ({ Type: 'AWS::SQS::Queue', Properties, ...more })
export const bucket = (Properties = {}, more = {}) => ({ Type: 'AWS::S3::Bucket', Properties, ...more })
export const pointer = (Value) => ({ Type: 'AWS::SSM::Parameter', Properties: { Type: 'String', Value } })
export const table = (key, more = {}) => ({
  Type: 'AWS::DynamoDB::Table',
  Properties: {
    BillingMode: 'PAY_PER_REQUEST',
    KeySchema: [{ AttributeName: key, KeyType: 'HASH' }],
    AttributeDefinitions: [{ AttributeName: key, AttributeType: 'S' }],
    ...more,
  },
})
export const lambda = (Code, Role = 'arn:aws:iam::123456789012:role/r') => ({
  Type: 'AWS::Lambda::Function',
  Properties: { Code, Role, Runtime: 'nodejs22.x', Handler: 'index.handler' },
})
export const nested = (TemplateURL, Parameters) => ({
  Type: 'AWS::CloudFormation::Stack',
  Properties: { TemplateURL, Parameters },
})

/** Writes a cloud assembly as the CDK does: stacks by name, and file assets as `[path, packaging, key]`. */
export function writeAssembly(write, folder, stacks, { assets = [], dockerImages = {}, environment } = {}) {
  const artifacts = {}
  for (const [name, template] of Object.entries(stacks)) {
    const files = assets.map(([path, packaging, objectKey]) => {
      const destination = { bucketName: 'cdk-assets-${AWS::AccountId}-${AWS::Region}', objectKey }
      return [objectKey, { source: { path, packaging }, destinations: { current: destination } }]
    })
    write(`${folder}/${name}.template.json`, JSON.stringify(template, null, 1))
    write(`${folder}/${name}.assets.json`, { files: Object.fromEntries(files), dockerImages })
    artifacts[`${name}.assets`] = { type: 'cdk:asset-manifest', properties: { file: `${name}.assets.json` } }
    artifacts[name] = {
      type: 'aws:cloudformation:stack',
      environment: environment ?? 'aws://unknown-account/unknown-region',
      properties: { templateFile: `${name}.template.json` },
      dependencies: [`${name}.assets`],
    }
  }
  write(`${folder}/manifest.json`, { version: '48.0.0', artifacts })
}

export const assetUrl = (key) => ({
  'Fn::Join': ['', ['https://s3.', { Ref: 'AWS::Region' }, '.', { Ref: 'AWS::URLSuffix' }, '/cdk-assets', `/${key}`]],
})
