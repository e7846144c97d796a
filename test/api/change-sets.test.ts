import { expect, test } from 'vitest'
import { of, serve, stored, topic } from '../support/server.ts'

const StackName = 'app'
const brief = ({ Changes }) =>
  Changes.map(({ ResourceChange: change }) =>
    [change.LogicalResourceId, change.Action, change.Replacement, change.PolicyAction].filter(Boolean).join(' '),
  )

test('Replacement is Conditional when the value is not known, or the type decides by it', async () => {
  const { create, changeSet } = await serve()
  const template = (value, InstanceType) => ({
    P: stored('/p', value),
    T: topic({ TopicName: { 'Fn::GetAtt': 'P.Value' } }),
    User: topic({ DisplayName: { Ref: 'T' } }),
    Host: of('EC2::Instance', { ImageId: 'ami-1', InstanceType }),
  })
  await create(template('a', 't3.small'))
  const described = await changeSet(template('b', 't3.large'))
  expect(brief(described)).toEqual([
    'Host Modify Conditional',
    'P Modify False',
    'T Modify Conditional',
    'User Modify False',
  ])
  expect(described.Changes.map(({ ResourceChange }) => ResourceChange.Details[0])).toMatchObject([
    { Evaluation: 'Static', Target: { RequiresRecreation: 'Conditionally' } },
    { Evaluation: 'Static' },
    { Evaluation: 'Dynamic', CausingEntity: 'P.Value', Target: { RequiresRecreation: 'Always' } },
    { Evaluation: 'Dynamic', CausingEntity: 'T', ChangeSource: 'ResourceReference' },
  ])
})

test('policies, tags and removals are listed with their scope and fate', async () => {
  const { create, changeSet, cfn } = await serve()
  await create({
    A: topic(),
    B: topic({}, { DeletionPolicy: 'Retain' }),
    C: topic({ TopicName: 'c' }, { UpdateReplacePolicy: 'Retain' }),
  })
  const next = {
    A: topic({}, { DeletionPolicy: 'Retain' }),
    C: topic({ TopicName: 'd' }, { UpdateReplacePolicy: 'Retain' }),
  }
  const described = await changeSet(next, { Tags: [{ Key: 'k', Value: 'v' }] })
  expect(brief(described)).toEqual(['A Modify False', 'B Remove Retain', 'C Modify True ReplaceAndRetain'])
  expect(described.Changes[0].ResourceChange.Scope).toEqual(['DeletionPolicy', 'Tags'])
  expect(JSON.parse((await cfn.getTemplate({ ChangeSetName: described.ChangeSetId })).TemplateBody).Resources).toEqual(
    next,
  )
})

test('an update makes a change set obsolete, executing one deletes the others, and an empty one fails', async () => {
  const { create, update, changeSet, cfn, settled } = await serve()
  await create({ T: topic() })
  const empty = await changeSet({ T: topic() }, { ChangeSetName: 'empty' })
  expect(empty).toMatchObject({
    Status: 'FAILED',
    ExecutionStatus: 'UNAVAILABLE',
    StatusReason:
      "The submitted information didn't contain changes. Submit different information to create a change set.",
  })
  await expect(cfn.executeChangeSet({ ChangeSetName: empty.ChangeSetId })).rejects.toThrow(
    `ChangeSet [${empty.ChangeSetId}] cannot be executed in its current status of [FAILED]`,
  )
  await changeSet({ T: topic({ DisplayName: '1' }) })
  await expect(changeSet({ T: topic({ DisplayName: '2' }) })).rejects.toMatchObject({ name: 'AlreadyExistsException' })
  await update({ T: topic({ DisplayName: '3' }) })
  await expect(cfn.executeChangeSet({ StackName, ChangeSetName: 'next' })).rejects.toThrow(
    'execution status of [OBSOLETE]',
  )

  const { ChangeSetId } = await changeSet({ T: topic({ DisplayName: '4' }) }, { ChangeSetName: 'last' })
  expect((await cfn.listChangeSets({ StackName })).Summaries).toHaveLength(3)
  await cfn.executeChangeSet({ ChangeSetName: ChangeSetId })
  expect(await settled(StackName)).toMatchObject({ StackStatus: 'UPDATE_COMPLETE', ChangeSetId })
  expect((await cfn.listChangeSets({ StackName })).Summaries).toEqual([])
  await cfn.deleteChangeSet({ StackName, ChangeSetName: 'last' })
  await expect(cfn.describeChangeSet({ StackName, ChangeSetName: 'last' })).rejects.toMatchObject({
    name: 'ChangeSetNotFoundException',
  })
  expect((await cfn.describeChangeSet({ ChangeSetName: ChangeSetId })).ExecutionStatus).toBe('EXECUTE_COMPLETE')
})

test('a retained resource is imported into another stack, untouched, and is then its to change', async () => {
  const { create, update, changeSet, cfn, settled, events } = await serve()
  const kept = (value) => stored('/kept', value, { DeletionPolicy: 'Retain' })
  const ResourcesToImport = [
    { ResourceType: 'AWS::SSM::Parameter', LogicalResourceId: 'P', ResourceIdentifier: { Name: '/kept' } },
  ]
  const importing = (template) => changeSet(template, { ChangeSetType: 'IMPORT', ResourcesToImport })
  await expect(importing({ P: kept('1') })).rejects.toThrow('there is no AWS::SSM::Parameter /kept')
  const old = await create({ Old: kept('1') }, { StackName: 'old' })
  await expect(importing({ P: kept('1') })).rejects.toThrow('/kept already exists in stack old')
  await cfn.deleteStack({ StackName: 'old' })
  await settled(old.StackId)
  await expect(importing({ P: stored('/kept', '1') })).rejects.toThrow('must have DeletionPolicy')
  await expect(importing({ P: kept('1'), T: topic() })).rejects.toThrow('You have modified resources [T]')

  expect(brief(await importing({ P: kept('1') }))).toEqual(['P Import'])
  await cfn.executeChangeSet({ StackName, ChangeSetName: 'next' })
  await settled(StackName)
  expect((await events()).map((event) => event.ResourceStatus)).toEqual([
    'REVIEW_IN_PROGRESS',
    'IMPORT_IN_PROGRESS',
    'IMPORT_IN_PROGRESS',
    'IMPORT_COMPLETE',
    'IMPORT_COMPLETE',
  ])
  expect((await update({ P: kept('2') })).StackStatus).toBe('UPDATE_COMPLETE')
})

test('ImportExistingResources adopts what is retained and exists, and creates the rest', async () => {
  const { create, changeSet, cfn, settled } = await serve()
  const kept = (name) => stored(name, '1', { DeletionPolicy: 'Retain' })
  const old = await create({ A: kept('/a') }, { StackName: 'old' })
  await cfn.deleteStack({ StackName: 'old' })
  await settled(old.StackId)
  const described = await changeSet(
    { A: kept('/a'), B: kept('/b') },
    { ChangeSetType: 'CREATE', ImportExistingResources: true },
  )
  expect(brief(described)).toEqual(['A Import', 'B Add'])
  await cfn.executeChangeSet({ ChangeSetName: described.ChangeSetId })
  expect((await settled(StackName)).StackStatus).toBe('CREATE_COMPLETE')
})
