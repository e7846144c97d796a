import { randomUUID } from 'node:crypto'
import type { Context } from 'hono'
import { audited } from '../../facade/audit.ts'
import { own } from '../../model/value.ts'
import { type Host, readBody, TooLarge } from '../host.ts'
import type { Action } from './action.ts'
import { CreateChangeSet, DeleteChangeSet, DescribeChangeSet, ExecuteChangeSet, ListChangeSets } from './change-sets.ts'
import {
  DescribeStackResource,
  DescribeStackResources,
  DescribeStacks,
  GetStackPolicy,
  ListExports,
  ListImports,
  ListStackResources,
  ListStacks,
} from './describe.ts'
import {
  DescribeStackDriftDetectionStatus,
  DescribeStackResourceDrifts,
  DetectStackDrift,
  DetectStackResourceDrift,
} from './drift.ts'
import { ApiError, toApiError } from './errors.ts'
import { DescribeEvents, DescribeStackEvents } from './events.ts'
import { errorXml, parseForm, resultXml } from './query.ts'
import { type AcceptedKeys, authenticate } from './signature.ts'
import {
  CancelUpdateStack,
  ContinueUpdateRollback,
  CreateStack,
  DeleteStack,
  RollbackStack,
  SetStackPolicy,
  SignalResource,
  UpdateStack,
  UpdateTerminationProtection,
} from './stacks.ts'
import { relayToSts } from './sts.ts'
import { GetTemplate, GetTemplateSummary, ValidateTemplate } from './templates.ts'

const ACTIONS: Readonly<Record<string, Action>> = {
  CancelUpdateStack,
  ContinueUpdateRollback,
  CreateChangeSet,
  CreateStack,
  DeleteChangeSet,
  DeleteStack,
  DescribeChangeSet,
  DescribeEvents,
  DescribeStackDriftDetectionStatus,
  DescribeStackEvents,
  DescribeStackResource,
  DescribeStackResourceDrifts,
  DescribeStackResources,
  DescribeStacks,
  DetectStackDrift,
  DetectStackResourceDrift,
  ExecuteChangeSet,
  GetStackPolicy,
  GetTemplate,
  GetTemplateSummary,
  ListChangeSets,
  ListExports,
  ListImports,
  ListStackResources,
  ListStacks,
  RollbackStack,
  SetStackPolicy,
  SignalResource,
  UpdateStack,
  UpdateTerminationProtection,
  ValidateTemplate,
}

const VERSION = '2010-05-15'
const ONLY_READS = /^(Describe|Detect|Get|List|Validate)/

/** Answers one request of the CloudFormation API. */
export async function answerCloudFormation(context: Context, host: Host, keys: AcceptedKeys): Promise<Response> {
  const requestId = randomUUID()
  const reply = (xml: string, status: 200 | ApiError['status']) =>
    context.body(xml, status, { 'content-type': 'text/xml; charset=utf-8', 'x-amzn-requestid': requestId })
  try {
    const request = await authenticate(context.req.raw, () => readBody(context), keys)
    if (request.service === 'sts') return await relayToSts(request, (issued) => keys.add(issued))
    const { credentials, region, body } = request
    const fields = parseForm(
      context.req.method === 'GET' ? new URL(context.req.url).search : new TextDecoder().decode(body),
    )
    const [name, version = VERSION] = [fields.get('Action'), fields.get('Version')]
    if (typeof name !== 'string' || typeof version !== 'string')
      throw new ApiError('MissingAction', 'The request must contain the parameter Action')
    const run = version === VERSION ? own(ACTIONS, name) : undefined
    if (!run) throw new ApiError('InvalidAction', `Could not find operation ${name} for version ${version}`)
    fields.delete('Action')
    fields.delete('Version')
    const workspace = { ...host.workspace, access: { ...host.workspace.access, region } }
    const work = (acting: Host['workspace']) => run({ workspace: acting, target: host.target }, fields)
    const [stack, subject] = ['StackName', 'ChangeSetName']
      .map((key) => fields.get(key))
      .map((value) => (typeof value === 'string' ? value : undefined))
    const result = await (ONLY_READS.test(name)
      ? work(workspace)
      : audited(workspace, { actor: `key ${credentials.accessKeyId}`, action: name, stack, subject }, work))
    return reply(resultXml(name, result, requestId), 200)
  } catch (error) {
    const known =
      error instanceof TooLarge ? new ApiError('RequestEntityTooLarge', error.message, 413) : toApiError(error)
    if (!known) host.onFault(`request ${requestId}`, error)
    const answer =
      known ?? new ApiError('InternalFailure', 'The request could not be processed; the server log has the cause', 500)
    return reply(errorXml(answer, requestId), answer.status)
  }
}
