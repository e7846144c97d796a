import { randomInt } from 'node:crypto'
import { hasUnknown, reveal } from '../../../model/value.ts'
import { defineResource, integer, list, object, oneOf, type PropsOf, text } from '../../../resource/define.ts'
import { done } from '../../../resource/handlers.ts'
import { atLeast, nameFor, RECORD_ONLY } from './shared.ts'

const [LOWER, DIGITS] = ['abcdefghijklmnopqrstuvwxyz', '0123456789']
const CLASSES: Readonly<Record<string, string>> = {
  lettersdigits: LOWER + LOWER.toUpperCase() + DIGITS,
  letters: LOWER + LOWER.toUpperCase(),
  lowercase: LOWER,
  uppercase: LOWER.toUpperCase(),
  digits: DIGITS,
  hexdigits: `${DIGITS}ABCDEF`,
  octdigits: DIGITS.slice(0, 8),
}

const isClass = oneOf(...Object.keys(CLASSES))
const min = integer({ default: 1, check: atLeast(1, 512) })

const properties = {
  length: integer({ default: 32, check: atLeast(1, 512) }),
  sequence: text({ check: isClass }),
  character_classes: list(object({ class: text({ default: 'lettersdigits', check: isClass }), min })),
  character_sequences: list(
    object({ sequence: text({ required: true, check: (signs) => (signs ? undefined : 'must not be empty') }), min }),
  ),
  salt: text(),
}

/** The alphabets, each with how many characters must come from it. */
function alphabetsOf(props: PropsOf<typeof properties>): { signs: string[]; min: number }[] {
  const { character_sequences: sequences = [], sequence = 'lettersdigits' } = props
  const classes = props.character_classes ?? (sequences.length > 0 ? [] : [{ class: sequence, min: 1 }])
  const all = [...classes.map((one) => ({ sequence: CLASSES[one.class] ?? '', min: one.min })), ...sequences]
  return all.map((one) => ({ signs: Array.from(one.sequence), min: one.min }))
}

function draw(signs: readonly string[], count: number): string[] {
  return Array.from({ length: count }, () => signs[randomInt(signs.length)] ?? '')
}

export default defineResource({
  type: 'OS::Heat::RandomString',
  properties,
  attributes: { value: { from: [], secret: true, unique: true } },
  validate(given) {
    if (hasUnknown(given)) return []
    const props = reveal(given) as PropsOf<typeof properties>
    const least = alphabetsOf(props).reduce((sum, one) => sum + one.min, 0)
    if (least === 0) return ['It needs a character class or sequence.']
    return least > props.length ? ['length is less than the minimums add up to.'] : []
  },
  create(call) {
    const alphabets = alphabetsOf(call.props)
    const owed = alphabets.flatMap((one) => draw(one.signs, one.min))
    const value = draw([...new Set(alphabets.flatMap(({ signs }) => signs))], call.props.length - owed.length)
    for (const sign of owed) value.splice(randomInt(value.length + 1), 0, sign)
    return done({ physicalId: nameFor(call), attributes: { value: value.join('') }, secretAttributes: true })
  },
  ...RECORD_ONLY,
})
