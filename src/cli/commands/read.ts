import { nextStep, pairs, section } from '../follow.ts'
import type { Shared } from '../options.ts'
import { eventLine } from '../progress.ts'
import { withAnneal } from '../session.ts'
import { duration, oneLine, out, statusStyle } from '../terminal.ts'

function show<T>(value: T, { format }: Shared, lines: (value: T) => readonly string[]): void {
  if (format === 'json') out.json(value)
  else out.print(lines(value))
}

function table(header: readonly string[], rows: readonly (readonly string[])[]): string[] {
  return out.table([header, ...rows], (cell, row) => (row === 0 ? 'dim' : statusStyle(cell)))
}

const when = (time: string) => `${time.slice(0, 19).replace('T', ' ')}Z`

export function list(options: Shared): Promise<void> {
  return withAnneal(options, async (anneal) =>
    show(await anneal.list(), options, (stacks) => {
      const rows = stacks.map(({ name, status, target, updatedAt, createdAt }) => [
        name,
        status,
        target,
        when(updatedAt ?? createdAt),
      ])
      return rows.length > 0 ? table(['NAME', 'STATUS', 'TARGET', 'CHANGED'], rows) : ['There are no stacks.']
    }),
  )
}

export function status(stack: string, options: Shared): Promise<void> {
  return withAnneal(options, async (anneal) =>
    show(await anneal.status(stack), options, ({ name, status, target, reason, interrupted, notes, ...parts }) => [
      `${out.paint('bold', oneLine(name))}: ${out.paint(statusStyle(status), status)} ${out.paint('dim', `(${target})`)}`,
      ...[
        reason,
        interrupted ? `Its operation was interrupted. Finish it with: anneal resume ${name}` : nextStep(name, status),
        ...notes,
      ].flatMap((line) => (line ? oneLine(line) : [])),
      ...section(
        'Resources',
        out.table(
          parts.resources.map((resource) => [
            resource.logicalId,
            resource.type,
            resource.status,
            resource.physicalId ?? '',
          ]),
          statusStyle,
        ),
      ),
      ...section('Parameters', pairs(parts.parameters)),
      ...section('Outputs', pairs(parts.outputs)),
      ...section('Tags', pairs(parts.tags)),
    ]),
  )
}

export function outputs(stack: string, options: Shared): Promise<void> {
  return withAnneal(options, async (anneal) => show(await anneal.outputs(stack), options, pairs))
}

export function events(stack: string, options: Shared & { readonly follow?: boolean }): Promise<void> {
  return withAnneal(options, async (anneal) => {
    const { follow, format } = options
    const gathered = []
    for await (const event of anneal.events(stack, { follow })) {
      if (!out.raw.writable) return
      if (format !== 'json') out.print(eventLine(event, out, true))
      else if (follow) out.print(JSON.stringify(event))
      else gathered.push(event)
    }
    if (format === 'json' && !follow) out.json(gathered)
  })
}

export function history(stack: string, options: Shared): Promise<void> {
  return withAnneal(options, async (anneal) =>
    show(await anneal.history(stack), options, (entries) =>
      table(
        ['VERSION', 'STARTED', 'TOOK', 'STATUS', 'WHAT'],
        entries.map(({ version, startedAt, endedAt, status, summary, action, reason }) => [
          String(version),
          when(startedAt),
          endedAt ? duration(Date.parse(endedAt) - Date.parse(startedAt)) : '',
          status,
          [summary ?? action, reason].filter(Boolean).join(' '),
        ]),
      ),
    ),
  )
}

export function exportList(options: Shared): Promise<void> {
  return withAnneal(options, async (anneal) =>
    show(await anneal.exports(), options, (entries) =>
      table(
        ['NAME', 'VALUE', 'STACK', 'IMPORTED BY'],
        entries.map(({ name, value, stack, importers }) => [
          name,
          typeof value === 'string' ? value : JSON.stringify(value),
          stack,
          importers.join(', '),
        ]),
      ),
    ),
  )
}
