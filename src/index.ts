export { Anneal, type AnnealOptions } from './facade/anneal.ts'
export type { ApplyOptions, RunOptions } from './facade/apply.ts'
export type {
  EventOptions,
  ExportSummary,
  HistoryEntry,
  ResourceSummary,
  StackDescription,
  StackSummary,
} from './facade/describe.ts'
export type { DriftReport, ResourceDrift } from './facade/drift.ts'
export type { TemplateInput } from './facade/files.ts'
export type { DeleteOptions, RollbackOptions } from './facade/operate.ts'
export type { OperationResult, StackOperation } from './facade/operation.ts'
export type { StackRequest } from './facade/propose.ts'
export { type Rehearsal, type RehearsalOptions, rehearseOffline } from './facade/rehearse.ts'
export type { TimelineStep } from './facade/timeline.ts'
export { AnnealError, InputError, Refusal, type RefusalCode } from './model/errors.ts'
export type { Protection, ResourceStatus, StackEvent, StackStatus } from './model/state.ts'
export type { Json, JsonMap } from './model/value.ts'
export * from './offline.ts'
export type { Blocker, Cause, Change, Plan } from './plan/plan.ts'
export {
  anything,
  boolean,
  byValue,
  defineResource,
  dictionary,
  integer,
  list,
  namedBy,
  number,
  object,
  oneOf,
  type PropsOf,
  text,
} from './resource/define.ts'
export type { Attribute, Effect, Property, Rule } from './resource/facts.ts'
export {
  type Call,
  type DeleteCall,
  done,
  type ExistingCall,
  type Progress,
  ResourceError,
  type ResourceType,
  type UpdateCall,
  wait,
} from './resource/handlers.ts'
