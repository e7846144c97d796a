import { useSyncExternalStore } from 'react'

// The token stays in this tab and goes out in a header, so no other site can make the browser send it.

const KEY = 'anneal-token'
const changes = new EventTarget()

export const token = (): string | null => sessionStorage.getItem(KEY)

export function setToken(value: string | null): void {
  if (value === null) sessionStorage.removeItem(KEY)
  else sessionStorage.setItem(KEY, value)
  changes.dispatchEvent(new Event('change'))
}

function subscribe(notify: () => void): () => void {
  changes.addEventListener('change', notify)
  return () => changes.removeEventListener('change', notify)
}

export const useToken = (): string | null => useSyncExternalStore(subscribe, token)
