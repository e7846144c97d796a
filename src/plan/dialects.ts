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
  /** When the record of a create that failed without making anything is dropped. */
  readonly emptyLeftovers: 'first' | 'in cleanup'
  /** A resource that only got a new logical id takes over what its old self holds, such as an address. */
  readonly renamedTakesOver: boolean
  readonly spreadsTags: boolean
  /** An event says when a new resource has got its id. */
  readonly announcesIds: boolean
  /** Outputs read afresh the attributes that other resources can move. */
  readonly liveOutputs: boolean
}

export const DIALECTS: Readonly<Record<Dialect, DialectRules>> = {
  cloudformation: {
    changedType: 'refuse',
    replacedFollows: 'replacePolicy',
    deleteTries: 3,
    undeletable: 'abandon',
    emptyLeftovers: 'first',
    renamedTakesOver: false,
    spreadsTags: true,
    announcesIds: true,
    liveOutputs: false,
  },
  hot: {
    changedType: 'replace',
    replacedFollows: 'deletionPolicy',
    deleteTries: 1,
    undeletable: 'fail',
    emptyLeftovers: 'in cleanup',
    renamedTakesOver: true,
    spreadsTags: false,
    announcesIds: false,
    liveOutputs: true,
  },
}
