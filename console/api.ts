import { useCallback, useEffect, useState } from 'react'
import { messageOf } from '../src/model/errors.ts'
import { setToken, token } from './session.ts'

/** A request with a `body` is a POST. */
export async function ask<T>(path: string, body?: object, bearer = token()): Promise<T> {
  const response = await fetch(`/console/api/${path}`, {
    headers: { Authorization: `Bearer ${bearer}`, ...(body && { 'Content-Type': 'application/json' }) },
    ...(body && { method: 'POST', body: JSON.stringify(body) }),
  }).catch(() => Promise.reject(new Error('The server does not answer. Is it still running?')))
  if (response.status === 401) setToken(null)
  const answer = await response.json().catch(() => ({ message: `The server answered ${response.status}.` }))
  if (!response.ok) throw new Error(answer.message)
  return answer
}

export interface Answer<T> {
  readonly data?: T
  readonly error?: string
}

const RETRY_MS = 3000

/** Loads a path, and again after as many milliseconds as `pause` gives. That function must not change. */
export function useAnswer<T>(path: string, pause?: (data: T) => number | undefined): Answer<T> & { reload(): void } {
  const [answer, setAnswer] = useState<Answer<T> & { path?: string }>({})
  const [round, setRound] = useState(0)
  useEffect(() => {
    let isWanted = true
    let timer: number | undefined
    async function load(): Promise<void> {
      const next: Answer<T> = await ask<T>(path).then(
        (data) => ({ data }),
        (error: unknown) => ({ error: messageOf(error) }),
      )
      if (!isWanted) return
      // What was last known stays on the page while the server is away.
      setAnswer((last) => ({ path, data: last.path === path ? last.data : undefined, ...next }))
      const wait = pause && (next.data === undefined ? RETRY_MS : pause(next.data))
      if (wait !== undefined) timer = window.setTimeout(() => void load(), wait)
    }
    void load()
    return () => {
      isWanted = false
      clearTimeout(timer)
    }
  }, [path, pause, round])
  const reload = useCallback(() => setRound((last) => last + 1), [])
  return { ...(answer.path === path && answer), reload }
}

/** Runs what a button does, and keeps how it went. */
export function useAction(): { isBusy: boolean; error?: string; run(work: () => Promise<void>): void } {
  const [state, setState] = useState<{ isBusy: boolean; error?: string }>({ isBusy: false })
  function run(work: () => Promise<void>): void {
    setState({ isBusy: true })
    work().then(
      () => setState({ isBusy: false }),
      (error: unknown) => setState({ isBusy: false, error: messageOf(error) }),
    )
  }
  return { ...state, run }
}
