export const code = (text: string) => `\`${text}\``

export function table(head: readonly string[], rows: readonly (readonly (string | number)[])[]): string {
  const cell = (value: string | number) => String(value).replaceAll('|', '\\|').replaceAll('\n', ' ')
  return [head, head.map(() => '---'), ...rows].map((row) => `| ${row.map(cell).join(' | ')} |`).join('\n')
}

/** A page from its blocks, of which the empty ones are left out. */
export function page(title: string, blocks: readonly (string | false)[]): string {
  const notice = "<!-- Made by scripts/parity.ts from the catalog and each target's support.ts. Do not edit. -->"
  return `${[`# ${title}`, notice, ...blocks].filter(Boolean).join('\n\n')}\n`
}
