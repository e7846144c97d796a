import { useSyncExternalStore } from 'react'

function subscribe(notify: () => void): () => void {
  addEventListener('hashchange', notify)
  return () => removeEventListener('hashchange', notify)
}

export const useFragment = (): string => useSyncExternalStore(subscribe, () => location.hash.slice(1))

/** The link to a stack or to a part of it. A stack's name never needs escaping. */
export const stackLink = (...steps: readonly string[]): string => `#/stacks/${steps.join('/')}`

export function showOperation(stack: string, operationId: string | undefined): void {
  location.hash = operationId ? stackLink(stack, 'timeline', operationId) : stackLink(stack)
}
