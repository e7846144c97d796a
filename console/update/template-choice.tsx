import type { ReactNode } from 'react'
import type { ShownVersion } from '../../src/facade/shown-version.ts'
import { LIMITS } from '../../src/template/limits.ts'
import { ask, useAction } from '../api.ts'
import { Problem } from '../parts.tsx'

export interface Draft {
  readonly template: string
  readonly file?: string
}

/** Without a `draft`, the stack keeps its template. */
export function TemplateChoice(props: {
  stack: string | undefined
  draft: Draft | undefined
  onChange(draft: Draft | undefined): void
}): ReactNode {
  const { stack, draft, onChange } = props
  const { run, error } = useAction()

  async function upload(file: File): Promise<void> {
    if (file.size > LIMITS.templateBytes)
      throw new Error(`${file.name} is larger than the limit of ${LIMITS.templateBytes / 2 ** 20} MB.`)
    onChange({ template: new TextDecoder('utf-8', { fatal: true }).decode(await file.arrayBuffer()), file: file.name })
  }

  async function editCopy(): Promise<void> {
    const { template, isMasked } = await ask<ShownVersion>(`stacks/${stack}/versions/current`)
    if (isMasked)
      throw new Error('Its text holds secret values, which stay on the server. Upload or paste the original.')
    onChange({ template })
  }

  return (
    <section className="card">
      <header>
        <h2>Template {draft?.file && <span className="soft">{draft.file}</span>}</h2>
        <div className="tools">
          {stack && (
            <button type="button" onClick={() => run(draft ? async () => onChange(undefined) : editCopy)}>
              {draft ? 'Keep the current one' : 'Edit the current one'}
            </button>
          )}
          <label className="button">
            Upload
            <input
              type="file"
              className="unseen"
              onChange={({ target }) => {
                const file = target.files?.[0]
                if (file) run(() => upload(file))
                // Lets the same file be chosen again after an edit.
                target.value = ''
              }}
            />
          </label>
        </div>
      </header>
      <Problem title="The template was not loaded" error={error} />
      <textarea
        aria-label="Template"
        spellCheck={false}
        wrap={draft?.template ? 'off' : 'soft'}
        placeholder={`Paste a template as YAML or JSON${stack ? ', or leave this empty to keep the current one' : ''}.`}
        value={draft?.template ?? ''}
        onChange={({ target }) => onChange(stack && !target.value ? undefined : { ...draft, template: target.value })}
      />
    </section>
  )
}
