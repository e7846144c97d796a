import { styleText } from 'node:util'

export type Style = 'bold' | 'dim' | 'red' | 'yellow' | 'green' | 'cyan' | 'magenta'

/** Control characters and those that reorder text: from a template or a provider, they could forge what is shown. */
const UNSAFE = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu

const spell = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`

/** Users' text, made safe to print. */
export function safe(text: string): string {
  return text.replace(UNSAFE, spell)
}

export function oneLine(text: string): string {
  return safe(text.trim().replace(/\s*[\r\n]\s*/g, ' '))
}

/** Standard output or standard error. */
export class Stream {
  readonly raw: NodeJS.WriteStream
  readonly isTerminal: boolean
  readonly #hasColour: boolean

  constructor(raw: NodeJS.WriteStream) {
    const { NO_COLOR, FORCE_COLOR, TERM } = process.env
    this.raw = raw
    this.isTerminal = raw.isTTY && TERM !== 'dumb'
    this.#hasColour = !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== '0' : this.isTerminal)
  }

  get width(): number {
    return this.isTerminal ? this.raw.columns || 80 : 120
  }

  readonly paint = (style: Style | undefined, text: string): string =>
    style && this.#hasColour ? styleText(style, text, { validateStream: false }) : text

  print(lines: string | readonly string[]): void {
    if (this.raw.writable && lines.length > 0)
      this.raw.write(`${typeof lines === 'string' ? lines : lines.join('\n')}\n`)
  }

  json(value: unknown): void {
    this.print(safe(JSON.stringify(value, undefined, 2)))
  }

  /** Lines up columns. Cells are plain text; `styleOf` colours them. */
  table(
    rows: readonly (readonly string[])[],
    styleOf: (cell: string, row: number) => Style | undefined = () => undefined,
  ): string[] {
    const cells = rows.map((row) => row.map(oneLine))
    const widths = cells.reduce<number[]>(
      (widest, row) => row.map((cell, n) => Math.max(widest[n] ?? 0, cell.length)),
      [],
    )
    return cells.map((row, r) =>
      row
        .map((cell, n) => this.paint(styleOf(cell, r), cell) + ' '.repeat((widths[n] ?? 0) - cell.length))
        .join('  ')
        .trimEnd(),
    )
  }
}

export const out = new Stream(process.stdout)
export const err = new Stream(process.stderr)

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`
  return ms < 60_000
    ? `${(ms / 1000).toFixed(1)} s`
    : `${Math.floor(ms / 60_000)} min ${Math.floor((ms % 60_000) / 1000)} s`
}

export function statusStyle(status: string): Style | undefined {
  if (!/^[A-Z]+_[A-Z_]+$/.test(status)) return undefined
  if (status.endsWith('_FAILED')) return 'red'
  if (status.includes('ROLLBACK')) return 'yellow'
  return status.endsWith('_IN_PROGRESS') ? 'cyan' : 'green'
}
