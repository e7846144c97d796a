import type { Json } from '../src/model/value.ts'

const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' })

export const moment = (iso: string): string => MOMENT.format(new Date(iso))

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`
  const seconds = Math.round(ms / 1000)
  return seconds < 60 ? `${Number((ms / 1000).toFixed(1))} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`
}

export const valueText = (value: Json | undefined): string =>
  typeof value === 'string' ? value : (JSON.stringify(value, undefined, 2) ?? '')

export const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1)

export function matches(search: string, ...texts: readonly (string | undefined)[]): boolean {
  const all = texts.join(' ').toLowerCase()
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => all.includes(word))
}
