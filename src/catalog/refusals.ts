import { mapValues } from '../model/value.ts'
import { decide } from '../plan/decide.ts'
import type { Facts, Property, Rule } from '../resource/facts.ts'
import { asRule, withChange } from './properties.ts'

const mayRefuse = ({ change }: Property) => change !== undefined && asRule(change).worst === 'not-supported'

/**
 * On AWS it is the update handler that refuses a change, and a replacement never calls that handler.
 * So a table under a new name may have any indexes, and a new database less storage than the old one.
 */
export function refusingOnlyInPlace(facts: Facts): Facts {
  if (!Object.values(facts.properties).some(mayRefuse)) return facts
  const changing = (change: (property: Property) => NonNullable<Property['change']>): Facts => ({
    ...facts,
    properties: mapValues(facts.properties, (one) => (mayRefuse(one) ? withChange(one, change(one)) : one)),
  })
  const otherChanges = changing(() => 'no-interruption')

  const unlessReplaced = (rule: Rule): Rule => ({
    ...rule,
    decide(change) {
      const answer = rule.decide(change)
      if ((typeof answer === 'string' ? answer : answer.effect) !== 'not-supported') return answer
      const others = decide(otherChanges, change.previous, change.next, change.updatePolicy)
      if (others?.effect !== 'replacement') return answer
      return others.certain
        ? { effect: 'replacement', note: 'only a new resource can take this change' }
        : { effect: 'not-supported', condition: 'it is refused unless another change replaces the resource' }
    },
  })
  return changing(({ change = 'not-supported' }) => unlessReplaced(asRule(change)))
}
