import type { Json } from '../../../model/value.ts'
import { retrying } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { placedPolicy } from '../shared/placed-policy.ts'
import { byKind, KINDS, type Kind, POLICY_COMMANDS, type Principals, principalsOf } from './principals.ts'
import { decodeDocument, iam, NO_ENTITY } from './service.ts'

interface Policy extends Principals {
  readonly PolicyName: string
  readonly PolicyDocument: Json
}

/** A place is `KIND/PRINCIPAL/POLICY`. IAM allows no slash in either name. */
function at(place: string) {
  const [kind, name = '', policy = ''] = place.split('/')
  return { kind: kind as Kind, name, policy, commands: POLICY_COMMANDS[kind as Kind] }
}

export default direct<Policy>({
  properties: ['PolicyName', 'PolicyDocument', ...KINDS],
  notes: [
    'A principal that already has an inline policy of this name is refused, where CloudFormation may overwrite it.',
  ],
  ...placedPolicy<Policy>({
    places: (props) => principalsOf(props).map(({ kind, name }) => `${kind}/${name}/${props.PolicyName}`),
    naming: (places, { PolicyName }) => ({ PolicyName, ...byKind(places.map(at)) }),
    describe: (place) => `The inline policy ${at(place).policy} of ${at(place).name}`,
    physicalId: (call) => call.generateName({ maxLength: 128 }),
    async get(call, place) {
      const { commands, name, policy } = at(place)
      return decodeDocument((await iam.find(call, commands.get(name, policy)))?.PolicyDocument)
    },
    put(call, place, document) {
      const { commands, name, policy } = at(place)
      return iam.send(call, commands.put(name, policy, document)).catch(retrying(NO_ENTITY))
    },
    clear(call, place) {
      const { commands, name, policy } = at(place)
      return iam.remove(call, commands.delete(name, policy))
    },
  }),
})
