import { setTimeout as sleep } from 'node:timers/promises'
import { CloudFormation } from '@aws-sdk/client-cloudformation'
import { vi } from 'vitest'
import { project } from './project.ts'

export const CREDENTIALS = { accessKeyId: 'test', secretAccessKey: 'test' }

/** Dummy credentials, and an endpoint on which nothing listens unless a test names another. */
export const AWS_ENV = {
  AWS_ACCESS_KEY_ID: 'test',
  AWS_SECRET_ACCESS_KEY: 'test',
  AWS_SESSION_TOKEN: '',
  AWS_REGION: 'us-east-1',
  AWS_ENDPOINT_URL: 'http://127.0.0.1:9',
  AWS_EC2_METADATA_DISABLED: 'true',
}

/** Starts `anneal serve` on a free port, in a project of its own unless one is given. */
export async function serve(args = ['--target', 'sandbox'], scratch = project(AWS_ENV)) {
  const running = scratch.start(['serve', '--port', '0', ...args])
  const url = await vi.waitFor(
    () => /https?:\/\/\S+/.exec(running.stdout)?.[0] ?? Promise.reject(new Error(running.stderr)),
    { timeout: 30_000, interval: 20 },
  )
  const client = (options = {}) =>
    new CloudFormation({ endpoint: url, region: 'us-east-1', credentials: CREDENTIALS, maxAttempts: 1, ...options })
  const cfn = client()
  const describe = async (StackName) => (await cfn.describeStacks({ StackName })).Stacks[0]

  async function settled(StackName) {
    for (;;) {
      const stack = await describe(StackName)
      if (!stack.StackStatus.endsWith('_IN_PROGRESS')) return stack
      await sleep(10)
    }
  }
  const send =
    (call) =>
    async (template, more = {}) => {
      const TemplateBody = template && JSON.stringify(template.Resources ? template : { Resources: template })
      return (await cfn[call]({ StackName: 'app', TemplateBody, ...more })).StackId
    }
  const [startCreate, startUpdate] = [send('createStack'), send('updateStack')]
  return {
    ...scratch,
    scratch,
    running,
    url,
    client,
    cfn,
    describe,
    settled,
    startCreate,
    startUpdate,
    create: async (...args) => settled(await startCreate(...args)),
    update: async (...args) => settled(await startUpdate(...args)),
    events: async (StackName = 'app') => (await cfn.describeStackEvents({ StackName })).StackEvents.toReversed(),
    async changeSet(template, more = {}) {
      const TemplateBody = JSON.stringify(template.Resources ? template : { Resources: template })
      const { Id } = await cfn.createChangeSet({ StackName: 'app', ChangeSetName: 'next', TemplateBody, ...more })
      return cfn.describeChangeSet({ ChangeSetName: Id })
    },
  }
}

export const of = (type, Properties = {}, more = {}) => ({ Type: `AWS::${type}`, Properties, ...more })
export const topic = (Properties, more) => of('SNS::Topic', Properties, more)
export const stored = (Name, Value, more) => of('SSM::Parameter', { Name, Type: 'String', Value }, more)
/** Waits until it is signalled. */
export const gate = (more = {}) =>
  of('CloudFormation::WaitCondition', {}, { CreationPolicy: { ResourceSignal: { Timeout: 'PT1M' } }, ...more })
