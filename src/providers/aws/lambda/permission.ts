import {
  AddPermissionCommand,
  type AddPermissionRequest,
  GetPolicyCommand,
  RemovePermissionCommand,
} from '@aws-sdk/client-lambda'
import { type Call, done } from '../../../resource/handlers.ts'
import { parseDocument } from '../shared/documents.ts'
import { ignoring } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { observed } from '../shared/observe.ts'
import { lambda } from './service.ts'

const PROPERTIES = [
  'Action',
  'EventSourceToken',
  'FunctionName',
  'FunctionUrlAuthType',
  'InvokedViaFunctionUrl',
  'Principal',
  'PrincipalOrgID',
  'SourceAccount',
  'SourceArn',
] as const

type Permission = Pick<AddPermissionRequest, (typeof PROPERTIES)[number]>

interface Statement {
  readonly Sid: string
  readonly Action: string
  readonly Principal: string | { readonly Service?: string; readonly AWS?: string }
  readonly Condition?: { readonly [operator: string]: { readonly [key: string]: string } }
}

const statementId = (call: Call<Permission>) => call.generateName({ maxLength: 100 })

async function statement(call: Call<Permission>, id: string): Promise<Statement | undefined> {
  const found = await lambda.find(call, new GetPolicyCommand({ FunctionName: call.props.FunctionName }))
  const policy = parseDocument(found?.Policy) as { Statement?: Statement[] } | undefined
  return policy?.Statement?.find(({ Sid }) => Sid === id)
}

export default direct<Permission>({
  properties: PROPERTIES,

  async create(call) {
    const Id = statementId(call)
    await lambda
      .send(call, new AddPermissionCommand({ ...call.props, StatementId: Id }))
      .catch(ignoring(/^ResourceConflictException:.*already exists/))
    return done({ physicalId: Id, attributes: { Id } })
  },

  find: async (call) => (await statement(call, statementId(call)))?.Sid,

  async read(call) {
    const found = await statement(call, call.physicalId)
    if (!found) return undefined
    const { Action, Principal, Condition = {} } = found
    const conditions = Object.values(Condition).flatMap((tests) => Object.entries(tests))
    const condition = (key: string) => conditions.find(([name]) => name.toLowerCase() === key.toLowerCase())?.[1]
    const live = {
      Action,
      Principal: typeof Principal === 'string' ? Principal : (Principal.Service ?? Principal.AWS),
      SourceArn: condition('aws:SourceArn'),
      SourceAccount: condition('aws:SourceAccount'),
      PrincipalOrgID: condition('aws:PrincipalOrgID'),
      EventSourceToken: condition('lambda:EventSourceToken'),
      FunctionUrlAuthType: condition('lambda:FunctionUrlAuthType'),
      InvokedViaFunctionUrl: parseDocument(condition('lambda:InvokedViaFunctionUrl')),
    }
    return { props: observed(call.props, live, { InvokedViaFunctionUrl: false }), attributes: { Id: found.Sid } }
  },

  async delete(call) {
    const input = { FunctionName: call.props.FunctionName, StatementId: call.physicalId }
    await lambda.remove(call, new RemovePermissionCommand(input))
    return done()
  },
})
