import { setTimeout as sleep } from 'node:timers/promises'
import { CloudFormation, paginateListStackResources } from '@aws-sdk/client-cloudformation'
import { CREDENTIALS } from '../harness.ts'
import { cloudFormation, type Subject } from './subject.ts'

export async function timeCloudFormation(subject: Subject): Promise<void> {
  const { timed, url } = subject
  const client = new CloudFormation({ endpoint: url, region: 'us-east-1', credentials: CREDENTIALS, maxAttempts: 1 })
  const stack = { StackName: 'api' }
  const body = (revision: string) => ({ TemplateBody: cloudFormation(subject, revision) })
  let id: string | undefined

  async function settled(begun: Promise<unknown>, wanted: string): Promise<void> {
    await begun
    for (;;) {
      const [{ StackStatus = '', StackId } = {}] =
        (await client.describeStacks({ StackName: id ?? stack.StackName })).Stacks ?? []
      id = StackId
      if (StackStatus === wanted) return
      if (!StackStatus.endsWith('_IN_PROGRESS')) throw new Error(`the stack ended in ${StackStatus}`)
      await sleep(5)
    }
  }
  const update = (revision: string) => settled(client.updateStack({ ...stack, ...body(revision) }), 'UPDATE_COMPLETE')

  await timed('CreateStack', () => settled(client.createStack({ ...stack, ...body('first') }), 'CREATE_COMPLETE'))
  for (let n = 0; n < subject.updates; n++) await update(`past ${n}`)
  await timed('UpdateStack', () => update('second'))
  await timed('ValidateTemplate', () => client.validateTemplate(body('third')))

  const set = { ...stack, ChangeSetName: 'next' }
  await timed('CreateChangeSet', () => client.createChangeSet({ ...set, ...body('third') }))
  await timed('DescribeChangeSet', () => client.describeChangeSet({ ...set, IncludePropertyValues: true }))
  await timed('ListChangeSets', () => client.listChangeSets(stack))
  await timed('ExecuteChangeSet', () => settled(client.executeChangeSet(set), 'UPDATE_COMPLETE'))
  await timed('DeleteChangeSet', () => client.deleteChangeSet(set))

  const one = { ...stack, LogicalResourceId: 'R1' }
  await timed('DescribeStacks', () => client.describeStacks(stack))
  await timed('ListStacks', () => client.listStacks({}))
  await timed('DescribeStackEvents', () => client.describeStackEvents(stack))
  await timed('DescribeEvents', () => client.describeEvents(stack))
  await timed('DescribeStackResource', () => client.describeStackResource(one))
  await timed('DescribeStackResources', () => client.describeStackResources(stack))
  await timed('ListStackResources, every page', async () => {
    for await (const _ of paginateListStackResources({ client }, { ...stack }));
  })
  await timed('GetTemplate', () => client.getTemplate(stack))
  await timed('GetTemplateSummary', () => client.getTemplateSummary(stack))
  await timed('ListExports', () => client.listExports({}))
  const StackPolicyBody = '{"Statement":[{"Effect":"Allow","Action":"Update:*","Principal":"*","Resource":"*"}]}'
  await timed('SetStackPolicy', () => client.setStackPolicy({ ...stack, StackPolicyBody }))
  await timed('GetStackPolicy', () => client.getStackPolicy(stack))
  await timed('UpdateTerminationProtection', () =>
    client.updateTerminationProtection({ ...stack, EnableTerminationProtection: false }),
  )
  await timed('DetectStackDrift', async () => {
    const { StackDriftDetectionId } = await client.detectStackDrift(stack)
    const status = async () =>
      (await client.describeStackDriftDetectionStatus({ StackDriftDetectionId })).DetectionStatus
    while ((await status()) === 'DETECTION_IN_PROGRESS') await sleep(5)
  })
  await timed('DescribeStackResourceDrifts', () => client.describeStackResourceDrifts(stack))
  await timed('DetectStackResourceDrift', () => client.detectStackResourceDrift(one))

  const failing = JSON.parse(body('fourth').TemplateBody)
  failing.Resources.Gate = {
    Type: 'AWS::CloudFormation::WaitCondition',
    DependsOn: `R${subject.resources - 1}`,
    CreationPolicy: { ResourceSignal: { Timeout: 'PT5M' } },
  }
  async function untilGate(DisableRollback: boolean): Promise<void> {
    await client.updateStack({ ...stack, TemplateBody: JSON.stringify(failing), DisableRollback })
    while (!(await client.describeStackResource({ ...stack, LogicalResourceId: 'Gate' }).catch(() => false)))
      await sleep(50)
  }
  await untilGate(false)
  await timed('CancelUpdateStack', () => settled(client.cancelUpdateStack(stack), 'UPDATE_ROLLBACK_COMPLETE'))
  await untilGate(true)
  const signal = { ...stack, LogicalResourceId: 'Gate', UniqueId: 'one', Status: 'FAILURE' } as const
  await timed('SignalResource', () => settled(client.signalResource(signal), 'UPDATE_FAILED'))
  await timed('RollbackStack', () => settled(client.rollbackStack(stack), 'UPDATE_ROLLBACK_COMPLETE'))
  await timed('DeleteStack', () => settled(client.deleteStack(stack), 'DELETE_COMPLETE'))
}
