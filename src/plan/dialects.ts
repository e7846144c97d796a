import type { Dialect } from '../model/state.ts'

/** Where the dialects differ in how a stack is updated. The walk itself is the same. */
export interface DialectRules {
  readonly changedType: 'refuse' | 'replace'
  /** The policy that decides what becomes of a replaced resource. */
  readonly replacedFollows: 'replacePolicy' | 'deletionPolicy'
  /** How often the cleanup of an update tries a delete. */
  readonly deleteTries: number
  /** After the last try: let the resource go and succeed, or keep it and fail. */
  readonly undeletable: 'abandon' | 'fail'
}

export const DIALECTS: Readonly<Record<Dialect, DialectRules>> = {
  cloudformation: { changedType: 'refuse', replacedFollows: 'replacePolicy', deleteTries: 3, undeletable: 'abandon' },
  hot: { changedType: 'replace', replacedFollows: 'deletionPolicy', deleteTries: 1, undeletable: 'fail' },
}
