import { isUrl } from '../model/source.ts'
import { isMap, own, type Props, Unknown, type Value } from '../model/value.ts'
import type { Problem } from '../resource/conform.ts'
import type { Evaluator } from '../template/evaluate.ts'
import { concatenate } from '../template/functions.ts'
import type { ResourceTemplate } from '../template/template.ts'

type Form = (bucket: Value, key: Value) => Value
type Site = readonly [packing: 'zip' | 'file', form: Form]

const s3Pair: Form = (S3Bucket, S3Key) => ({ S3Bucket, S3Key })
const pair: Form = (Bucket, Key) => ({ Bucket, Key })
const url: Form = (bucket, key) => concatenate(['s3:/', bucket, key], '/')

const MAPPING_TEMPLATES: Readonly<Record<string, Site>> = {
  RequestMappingTemplateS3Location: ['file', url],
  ResponseMappingTemplateS3Location: ['file', url],
  CodeS3Location: ['file', url],
}

/** The properties that may name a local path, as for `aws cloudformation package`. */
const SITES: Readonly<Record<string, Readonly<Record<string, Site>>>> = {
  'AWS::Lambda::Function': { Code: ['zip', s3Pair] },
  'AWS::Lambda::LayerVersion': { Content: ['zip', s3Pair] },
  'AWS::ElasticBeanstalk::ApplicationVersion': { SourceBundle: ['zip', s3Pair] },
  'AWS::ApiGateway::RestApi': { BodyS3Location: ['file', pair] },
  'AWS::ApiGatewayV2::Api': { BodyS3Location: ['file', pair] },
  'AWS::StepFunctions::StateMachine': { DefinitionS3Location: ['file', pair] },
  'AWS::AppSync::GraphQLSchema': { DefinitionS3Location: ['file', url] },
  'AWS::AppSync::Resolver': MAPPING_TEMPLATES,
  'AWS::AppSync::FunctionConfiguration': MAPPING_TEMPLATES,
  'AWS::Serverless::Function': { CodeUri: ['zip', url] },
  'AWS::Serverless::LayerVersion': { ContentUri: ['zip', url] },
  'AWS::Serverless::Api': { DefinitionUri: ['file', url] },
  'AWS::Serverless::HttpApi': { DefinitionUri: ['file', url] },
  'AWS::Serverless::StateMachine': { DefinitionUri: ['file', url] },
}

/** Whether a resource may rest on a file beside the template. */
export function mayNameFile({ type, properties }: ResourceTemplate): boolean {
  if (properties.kind !== 'map' || properties.entries.has('TemplateURL')) return true
  return Object.keys(own(SITES, type) ?? {}).some((name) => properties.entries.get(name)?.kind === 'literal')
}

/** Puts the place in S3 that each local path will have where the template gives the path. */
export function withPlaces(
  { inputs }: Evaluator,
  { type, properties }: ResourceTemplate,
  given: Props,
): { props: Props; problems: Problem[] } {
  let props = given
  const problems: Problem[] = []
  for (const [name, [packing, form]] of Object.entries(own(SITES, type) ?? {})) {
    // Only a path that is written out counts: one that is worked out might not be known until it is too late to upload.
    const written = properties.kind === 'map' ? properties.entries.get(name) : undefined
    const path = written?.kind === 'literal' ? written.value : undefined
    if (typeof path !== 'string' || isUrl(path) || path.includes('{{resolve:')) continue
    const place = inputs.lookup(packing, path)
    if (place === undefined) {
      const wanted = packing === 'zip' ? 'neither a file nor a folder with files in it' : 'not a file'
      problems.push({ path: [name], message: `${name} names ${path}, which is ${wanted}.` })
    }
    const value = isMap(place) ? form(place.bucket ?? '', place.key ?? '') : (place ?? Unknown.named(path))
    props = { ...props, [name]: value }
  }
  return { props, problems }
}
