import type { StackContext } from '../../model/stack-context.ts'
import type { Instance, StackState } from '../../model/state.ts'
import type { StackPlan } from '../stack-plan.ts'

/** For planning with no stack: its pseudo parameters are unknown. */
export const NOWHERE: StackContext = {
  id: '',
  name: '',
  binding: { target: '', account: '', region: '', partition: '' },
  directory: '',
  notificationTopics: [],
  access: {},
}

/** The stack that a plan from nothing would leave. Its instances have no physical id, and go by their paths. */
export function imagine({ goal, resources, outputs }: StackPlan): StackState {
  const instances = new Map<string, Instance>()
  const children = new Map<string, StackState>()
  for (const [logicalId, { path, facts, desired, attributes = {}, child }] of resources) {
    instances.set(path, {
      id: path,
      logicalId,
      type: facts.type,
      current: true,
      stableId: logicalId,
      attributes,
      applied: desired,
      attempts: [],
      uses: [],
      status: 'CREATE_COMPLETE',
      updatedAt: 0,
    })
    if (child) children.set(path, imagine(child))
  }
  const { id, name, binding, directory } = goal.inputs.stack
  return {
    stack: {
      id,
      name,
      binding,
      directory,
      tenant: '',
      rootId: id,
      dialect: goal.document.dialect,
      status: 'CREATE_COMPLETE',
      createdAt: 0,
      version: 1,
      stableVersion: 1,
      lastVersion: 1,
      outputs,
      verb: 'CREATE',
      rolledBack: false,
      failures: [],
    },
    instances,
    versions: new Map([[1, { ...goal.definition, number: 1, createdAt: 0, answers: {} }]]),
    children,
  }
}
