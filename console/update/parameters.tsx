import { type ReactNode, useEffect, useState } from 'react'
import type { ParameterField } from '../../src/facade/parameter-form.ts'
import { messageOf } from '../../src/model/errors.ts'
import { type Answer, ask } from '../api.ts'
import { Problem } from '../parts.tsx'
import type { Draft } from './template-choice.tsx'

type Fields = Answer<readonly ParameterField[]> & { readonly isCurrent: boolean }

const TYPING_MS = 200

/** The parameters of the template as it is being typed. */
export function useParameterFields(stack: string, draft: Draft | undefined): Fields {
  const [last, setLast] = useState<Answer<ParameterField[]> & { stack?: string; draft?: Draft }>({})
  useEffect(() => {
    if (draft?.template === '') return setLast({})
    let isWanted = true
    const keep = (answer: Answer<ParameterField[]>) => isWanted && setLast({ ...answer, stack, draft })
    const load = () =>
      void ask<ParameterField[]>('parameters', { stack, ...draft }).then(
        (data) => keep({ data }),
        (error: unknown) => keep({ error: messageOf(error) }),
      )
    const timer = setTimeout(load, draft ? TYPING_MS : 0)
    return () => {
      isWanted = false
      clearTimeout(timer)
    }
  }, [stack, draft])
  return { ...last, isCurrent: last.data !== undefined && last.stack === stack && last.draft === draft }
}

function Input(props: { field: ParameterField; edit?: string; onChange(value: string | undefined): void }): ReactNode {
  const { field, edit, onChange } = props
  const { name, secret, required, choices } = field
  const shared = {
    'aria-label': name,
    value: edit ?? field.value ?? '',
    // A secret that is cleared again keeps the value that it has.
    onChange: ({ target }: { target: { value: string } }) => onChange(target.value || (secret ? undefined : '')),
  }
  if (secret)
    return <input {...shared} type="password" autoComplete="new-password" placeholder={required ? '' : 'Unchanged'} />
  // An input would drop the line breaks.
  if (field.value?.includes('\n')) return <textarea {...shared} rows={4} spellCheck={false} />
  if (!choices) return <input {...shared} spellCheck={false} />
  return (
    <select {...shared}>
      {Array.from(new Set([shared.value, ...choices]), (choice) => (
        <option key={choice} value={choice}>
          {choice}
        </option>
      ))}
    </select>
  )
}

/** Only what is edited is sent. The server keeps the other values, and with them the secrets. */
export function Parameters(props: {
  fields: Fields
  edits: ReadonlyMap<string, string>
  onChange(edits: ReadonlyMap<string, string>): void
}): ReactNode {
  const { fields, edits, onChange } = props
  function edit(name: string, value: string | undefined): void {
    const next = new Map(edits)
    if (value === undefined) next.delete(name)
    else next.set(name, value)
    onChange(next)
  }
  return (
    <section className="card">
      <header>
        <h2>Parameters</h2>
      </header>
      <div className="padded">
        <Problem title="The template cannot be read" error={fields.error} />
        {!fields.error && !fields.data?.length && (
          <p className="soft">{fields.data ? 'This template has none.' : "The template's parameters appear here."}</p>
        )}
        {fields.data?.map((field) => (
          <label key={field.name} className="field">
            <span>
              {field.name}{' '}
              <span className="soft">
                {[field.type, field.secret && 'secret', field.required && 'required'].filter(Boolean).join(', ')}
              </span>
            </span>
            <Input field={field} edit={edits.get(field.name)} onChange={(value) => edit(field.name, value)} />
            {field.description && <span className="soft">{field.description}</span>}
          </label>
        ))}
      </div>
    </section>
  )
}
