import { explainType } from '../../facade/explain.ts'
import { EFFECTS } from '../../resource/facts.ts'
import type { Shared } from '../options.ts'
import { STYLES } from '../plan-text.ts'
import { pluginsOf } from '../session.ts'
import { oneLine, out } from '../terminal.ts'

export async function explain(type: string, property: string | undefined, options: Shared): Promise<void> {
  const explanation = await explainType(type, property, await pluginsOf(options))
  if (options.format === 'json') return out.json(explanation)
  const { rows, traits, attributes } = explanation
  const hasSources = rows.some(({ source }) => source)
  const [head = '', ...lines] = out.table(
    [
      ['Property', 'A change means', hasSources ? 'Source' : ''],
      ...rows.map(({ path, required, effect, rule, source = '' }) => [
        required ? `${path} (required)` : path,
        rule ? `${effect} at worst` : effect,
        source,
      ]),
    ],
    (cell, row) => {
      const effect = EFFECTS.find((name) => cell.startsWith(name))
      return row === 0 ? 'dim' : effect && STYLES[effect]
    },
  )
  const ruleOf = (rule: string | undefined) => (rule ? [`    ${out.paint('dim', oneLine(rule))}`] : [])
  out.print([
    out.paint('bold', oneLine(explanation.type)),
    ...traits.map(oneLine),
    '',
    head,
    ...lines.flatMap((line, n) => [line, ...ruleOf(rows[n]?.rule)]),
    ...(property === undefined && attributes.length > 0 ? ['', oneLine(`Attributes: ${attributes.join(', ')}`)] : []),
  ])
}
