import { pendingAnswer } from '../engine/outside.ts'
import type { Source } from '../model/source.ts'
import { Unknown } from '../model/value.ts'
import { type Goal, goalOf } from '../plan/goal.ts'
import { NOWHERE } from '../plan/offline/imagine.ts'
import { readTemplate } from '../template/read.ts'

/** Checks a template as far as that can be done without parameter values or a stack. */
export function inspectTemplate(source: Source): Goal {
  const document = readTemplate(source)
  const parameters = Object.fromEntries(Array.from(document.parameters.keys(), (name) => [name, Unknown.named(name)]))
  return goalOf({ source, parameters, given: [], tags: {}, settings: {} }, NOWHERE, {
    read: () => document,
    lookup: pendingAnswer,
  })
}
