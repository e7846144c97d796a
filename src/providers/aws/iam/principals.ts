import {
  AttachGroupPolicyCommand,
  AttachRolePolicyCommand,
  AttachUserPolicyCommand,
  DeleteGroupPolicyCommand,
  DeleteRolePolicyCommand,
  DeleteUserPolicyCommand,
  DetachGroupPolicyCommand,
  DetachRolePolicyCommand,
  DetachUserPolicyCommand,
  GetGroupPolicyCommand,
  GetRolePolicyCommand,
  GetUserPolicyCommand,
  PutGroupPolicyCommand,
  PutRolePolicyCommand,
  PutUserPolicyCommand,
} from '@aws-sdk/client-iam'
import type { Command } from '../shared/service.ts'

export const KINDS = ['Roles', 'Users', 'Groups'] as const
export type Kind = (typeof KINDS)[number]
export type Principals = { readonly [K in Kind]?: readonly string[] }

interface PolicyCommands {
  get(name: string, PolicyName: string): Command<{ PolicyDocument: string | undefined }>
  put(name: string, PolicyName: string, PolicyDocument: string): Command<unknown>
  delete(name: string, PolicyName: string): Command<unknown>
  attach(name: string, PolicyArn: string): Command<unknown>
  detach(name: string, PolicyArn: string): Command<unknown>
}

/** The same five calls, for each kind of principal. */
export const POLICY_COMMANDS: Record<Kind, PolicyCommands> = {
  Roles: {
    get: (RoleName, PolicyName) => new GetRolePolicyCommand({ RoleName, PolicyName }),
    put: (RoleName, PolicyName, PolicyDocument) => new PutRolePolicyCommand({ RoleName, PolicyName, PolicyDocument }),
    delete: (RoleName, PolicyName) => new DeleteRolePolicyCommand({ RoleName, PolicyName }),
    attach: (RoleName, PolicyArn) => new AttachRolePolicyCommand({ RoleName, PolicyArn }),
    detach: (RoleName, PolicyArn) => new DetachRolePolicyCommand({ RoleName, PolicyArn }),
  },
  Users: {
    get: (UserName, PolicyName) => new GetUserPolicyCommand({ UserName, PolicyName }),
    put: (UserName, PolicyName, PolicyDocument) => new PutUserPolicyCommand({ UserName, PolicyName, PolicyDocument }),
    delete: (UserName, PolicyName) => new DeleteUserPolicyCommand({ UserName, PolicyName }),
    attach: (UserName, PolicyArn) => new AttachUserPolicyCommand({ UserName, PolicyArn }),
    detach: (UserName, PolicyArn) => new DetachUserPolicyCommand({ UserName, PolicyArn }),
  },
  Groups: {
    get: (GroupName, PolicyName) => new GetGroupPolicyCommand({ GroupName, PolicyName }),
    put: (GroupName, PolicyName, PolicyDocument) =>
      new PutGroupPolicyCommand({ GroupName, PolicyName, PolicyDocument }),
    delete: (GroupName, PolicyName) => new DeleteGroupPolicyCommand({ GroupName, PolicyName }),
    attach: (GroupName, PolicyArn) => new AttachGroupPolicyCommand({ GroupName, PolicyArn }),
    detach: (GroupName, PolicyArn) => new DetachGroupPolicyCommand({ GroupName, PolicyArn }),
  },
}

export interface Principal {
  readonly kind: Kind
  readonly name: string
}

export function principalsOf(props: Principals): Principal[] {
  return KINDS.flatMap((kind) => (props[kind] ?? []).map((name) => ({ kind, name })))
}

export function byKind(principals: readonly Principal[]): Principals {
  const names = (wanted: Kind) => principals.filter(({ kind }) => kind === wanted).map(({ name }) => name)
  return { Roles: names('Roles'), Users: names('Users'), Groups: names('Groups') }
}
