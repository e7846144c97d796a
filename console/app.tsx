import { type ReactNode, useEffect, useState } from 'react'
import { Frame } from './parts.tsx'
import { useFragment } from './route.ts'
import { setToken, useToken } from './session.ts'
import { SignIn } from './sign-in.tsx'
import { Stack } from './stack/stack.tsx'
import { Stacks } from './stacks.tsx'
import { Update } from './update/update.tsx'

const THEME_KEY = 'anneal-theme'

function ThemeChoice(): ReactNode {
  const [theme, setTheme] = useState(localStorage.getItem(THEME_KEY) ?? 'light dark')
  useEffect(() => {
    document.documentElement.style.colorScheme = theme
    localStorage.setItem(THEME_KEY, theme)
  }, [theme])
  return (
    <select className="quiet" aria-label="Theme" value={theme} onChange={({ target }) => setTheme(target.value)}>
      <option value="light dark">System theme</option>
      <option value="light">Light</option>
      <option value="dark">Dark</option>
    </select>
  )
}

function View({ fragment }: { fragment: string }): ReactNode {
  const [, section, name, tab, item] = fragment.split('/')
  useEffect(() => {
    document.title = name ? `${name} · anneal` : 'anneal'
  }, [name])
  if (section === 'stacks' && name) return <Stack key={name} name={name} tab={tab} item={item} />
  if (section !== 'new') return <Stacks />
  return (
    <>
      <div className="heading">
        <h1>
          <a className="up" href="#/">
            Stacks
          </a>{' '}
          New stack
        </h1>
      </div>
      <Update />
    </>
  )
}

export function App(): ReactNode {
  const [fragment, token] = [useFragment(), useToken()]
  const linked = new URLSearchParams(fragment).get('token')
  useEffect(() => {
    if (linked === null) return
    setToken(linked)
    // Takes the token out of the address bar and of the way back.
    location.replace('#/')
  }, [linked])
  const tools = (
    <>
      <ThemeChoice />
      {token !== null && (
        <button type="button" className="quiet" onClick={() => setToken(null)}>
          Sign out
        </button>
      )}
    </>
  )
  return <Frame tools={tools}>{linked === null && (token === null ? <SignIn /> : <View fragment={fragment} />)}</Frame>
}
