import { own } from '../../model/value.ts'
import { type Expression, literal } from '../expression.ts'
import type { ResourceTemplate } from '../template.ts'
import { namesTemplate } from './environment.ts'
import { TEMPLATE_TYPE } from './references.ts'

const AT_SUBNET = { subnet_id: 'subnet' }

/** The older names that Heat still takes for a property. `a.b` is `b` in each item of the list `a`. */
const OLD_NAMES: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  'OS::Neutron::Subnet': { network_id: 'network' },
  'OS::Neutron::Port': { network_id: 'network', 'fixed_ips.subnet_id': 'subnet' },
  'OS::Neutron::RouterInterface': { router_id: 'router', ...AT_SUBNET },
  'OS::Neutron::FloatingIP': { floating_network_id: 'floating_network' },
  'OS::Nova::Server': { 'networks.uuid': 'network', 'block_device_mapping_v2.image_id': 'image' },
  'OS::Cinder::Volume': { imageRef: 'image' },
}

function renamed(expression: Expression, names: Readonly<Record<string, string>>, prefix = ''): Expression {
  if (expression.kind === 'list')
    return { ...expression, items: expression.items.map((item) => renamed(item, names, prefix)) }
  if (expression.kind !== 'map') return expression
  const entries = Array.from(expression.entries, ([key, value]): [string, Expression] => {
    const name = own(names, prefix + key) ?? key
    return [expression.entries.has(name) ? key : name, prefix ? value : renamed(value, names, `${key}.`)]
  })
  return { ...expression, entries: new Map(entries) }
}

export function engineType(resolved: string): string {
  return namesTemplate(resolved) ? TEMPLATE_TYPE : resolved
}

/** The type and properties that the engine runs for a resource whose type has been resolved. */
export function implementationOf(resolved: string, given: Expression): Pick<ResourceTemplate, 'type' | 'properties'> {
  const { at } = given
  if (namesTemplate(resolved)) {
    const entries = new Map([
      ['TemplateURL', literal(resolved, at)],
      ['Parameters', given],
    ])
    return { type: TEMPLATE_TYPE, properties: { kind: 'map', entries, at } }
  }
  const names = own(OLD_NAMES, resolved)
  return { type: resolved, properties: names ? renamed(given, names) : given }
}
