import { isList, isMap, type Json, type JsonMap } from '../../../model/value.ts'

// A resource may pass between its direct handler and Cloud Control, so memory is one map that both add to.
interface Remembering {
  readonly memory: Json | undefined
}

export function recall(call: Remembering, key: string): Json | undefined {
  return isMap(call.memory) ? call.memory[key] : undefined
}

export function recallText(call: Remembering, key: string): string | undefined {
  const value = recall(call, key)
  return typeof value === 'string' ? value : undefined
}

export function recallList(call: Remembering, key: string): string[] | undefined {
  const value = recall(call, key)
  return isList(value) ? value.filter((item) => typeof item === 'string') : undefined
}

export function remember(call: Remembering, notes: JsonMap): JsonMap {
  return { ...(isMap(call.memory) && call.memory), ...notes }
}
