import type { Json } from '../model/value.ts'
import type { Effect } from '../resource/facts.ts'

// A plan as users see it: plain JSON that holds no secret.

export interface Cause {
  /** A property, as in `HealthCheck.Path`, or an attribute of the resource such as `Metadata`. */
  readonly path: string
  readonly effect: Effect
  /** Absent where the property is not set. What is not known yet reads `${Name}`. */
  readonly before?: Json
  readonly after?: Json
  /** From the nearest cause back to the edited line or parameter. */
  readonly because: readonly string[]
  /** What the effect depends on, when it is not certain. */
  readonly condition?: string
  readonly note?: string
}

export interface Change {
  /** `Child/Id` in a nested stack. */
  readonly logicalId: string
  readonly type: string
  readonly action: 'add' | 'modify' | 'remove' | 'move' | 'import'
  /** Of a modify. When it is not certain, the worst that can happen. */
  readonly effect?: Effect
  readonly certain: boolean
  readonly dataLoss: boolean
  readonly causes: readonly Cause[]
  readonly physicalId?: string
  readonly movedFrom?: string
  /** What becomes of the old resource, when it is not simply deleted. */
  readonly kept?: 'retained' | 'snapshot'
  /** The CDK's name for it. */
  readonly constructPath?: string
  /** The changed resources that this one needs. */
  readonly needs?: readonly string[]
}

export type BlockerKind =
  'custom-name' | 'type-change' | 'not-supported' | 'export-in-use' | 'stack-policy' | 'invalid-property'

export interface Blocker {
  readonly kind: BlockerKind
  readonly logicalId: string
  readonly message: string
}

/** A blocker, with the words in which the original reports it. */
export interface Obstacle extends Omit<Blocker, 'logicalId'> {
  readonly official?: string
}

export interface OutputChange {
  readonly name: string
  readonly before?: Json
  readonly after?: Json
}

export interface Plan {
  readonly stack?: string
  readonly target?: string
  readonly action: 'create' | 'update' | 'delete' | 'import'
  /** Gravest first. Unchanged resources are left out. */
  readonly changes: readonly Change[]
  readonly blockers: readonly Blocker[]
  readonly outputs: readonly OutputChange[]
  /** A removal and an addition that look like one resource under a new name. */
  readonly renames: readonly { readonly from: string; readonly to: string }[]
  readonly unchanged: number
  /** All of it in one line. */
  readonly verdict: string
  /** What limits the answer. */
  readonly notes: readonly string[]
}

const RANKS = {
  'not-supported': 6,
  replacement: 5,
  remove: 4,
  'some-interruption': 3,
  'no-interruption': 2,
  add: 1,
  move: 0,
  import: 0,
  modify: 0,
}

export function rankOf({ effect, action }: Change): number {
  return RANKS[effect ?? action]
}

export function gravestFirst(changes: readonly Change[]): Change[] {
  const weight = (change: Change) => (change.dataLoss ? 100 : 0) + rankOf(change) * 2 + (change.certain ? 1 : 0)
  return changes.toSorted((a, b) => weight(b) - weight(a))
}
