import { paginateListTopics, SNSClient } from '@aws-sdk/client-sns'
import { paginateGetParametersByPath, SSMClient } from '@aws-sdk/client-ssm'
import { collect } from '../../support/project.ts'
import { stored, topic } from '../../support/server.ts'
import { endpoint, outside } from '../aws/lab.ts'

export const ON_MOTO = { AWS_ENDPOINT_URL: endpoint }

/** Makes each call to the emulator take this long. */
export const delayCalls = (ms) => fetch(`${endpoint}/_lab/delay`, { method: 'POST', body: JSON.stringify({ ms }) })

/** A topic, which version 2 replaces, and a chain of parameters that each hold the version and the topic's ARN. */
export function chain(path, version, length) {
  const links = Array.from({ length }, (_, n) => [
    `P${n}`,
    stored(`/${path}/${n}`, { 'Fn::Sub': `${version} \${Topic}` }, n > 0 ? { DependsOn: `P${n - 1}` } : {}),
  ])
  return { Resources: { Topic: topic({ FifoTopic: version > 1 }), ...Object.fromEntries(links) } }
}

/** What the emulator itself holds under a name. */
export async function realityOf(name) {
  const topics = await collect(paginateListTopics({ client: outside(SNSClient) }, {}))
  const parameters = await collect(
    paginateGetParametersByPath({ client: outside(SSMClient) }, { Path: `/${name}`, Recursive: true }),
  )
  return {
    topics: topics
      .flatMap(({ Topics }) => Topics.map(({ TopicArn }) => TopicArn))
      .filter((arn) => arn.includes(`:${name}`)),
    values: Object.fromEntries(
      parameters.flatMap(({ Parameters }) => Parameters.map(({ Name, Value }) => [Name, Value])),
    ),
  }
}

/** The values that `chain` asks for, given its topic. */
export const valuesOf = (path, version, length, arn) =>
  Object.fromEntries(Array.from({ length }, (_, n) => [`/${path}/${n}`, `${version} ${arn}`]))
