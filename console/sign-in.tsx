import { type ReactNode, useState } from 'react'
import { ask, useAction } from './api.ts'
import { Problem } from './parts.tsx'
import { setToken } from './session.ts'

export function SignIn(): ReactNode {
  const [typed, setTyped] = useState('')
  const { run, error, isBusy } = useAction()
  async function signIn(): Promise<void> {
    await ask('stacks', undefined, typed.trim())
    setToken(typed.trim())
  }
  return (
    <form
      className="card padded sign-in"
      onSubmit={(event) => {
        event.preventDefault()
        run(signIn)
      }}
    >
      <h1>Sign in</h1>
      <p className="soft">
        Open the link that <code>anneal console</code> prints, or enter the server's <code>ANNEAL_TOKEN</code>.
      </p>
      <label className="field">
        Token
        <input type="password" required autoFocus value={typed} onChange={({ target }) => setTyped(target.value)} />
      </label>
      <Problem title="Not signed in" error={error} />
      <button type="submit" className="primary" disabled={isBusy}>
        Sign in
      </button>
    </form>
  )
}
