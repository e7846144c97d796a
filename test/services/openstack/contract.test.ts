import { expect, test } from 'vitest'
import { decide } from '../../../src/plan/decide.ts'
import { support } from '../../../src/providers/openstack/support.ts'
import { subject } from '../../support/handlers.ts'
import { CASES } from './cases.ts'
import { SLOW, stack, target, workshop } from './lab.ts'

/** Loses the reply to every step, as a crash just before the journal's write would, and takes the step again. */
function forgetful(type) {
  const twice = (handler) => async (call) => {
    const lost = await type[handler](call)
    const again = await type[handler]({ ...call, repeated: true })
    if (lost.physicalId && again.physicalId) expect(again.physicalId).toBe(lost.physicalId)
    return again
  }
  return { ...type, create: twice('create'), update: twice('update'), delete: twice('delete') }
}

/** The properties that `read` reports otherwise than the template has them. */
function drift(type, props, observed) {
  const expected = Object.fromEntries(Object.keys(observed).map((key) => [key, props[key]]))
  return decide(type, expected, observed)?.differences ?? []
}

const served = await support()

test('every type has a case, but for the gateway, which makes no object, and groups, which have tests of their own', () => {
  expect(served.map(({ type }) => type).filter((type) => !CASES[type])).toEqual([
    'AWS::EC2::InternetGateway',
    'AWS::AutoScaling::AutoScalingGroup',
    'AWS::AutoScaling::LaunchConfiguration',
  ])
})

test.concurrent.for(Object.keys(CASES))(
  '%s is made once, follows each edit, goes back, and is deleted',
  SLOW,
  async (name, context) => {
    const shop = workshop(context)
    const type = await target.type(name)
    const { props, look, seen, edits = [], inert = [], lasting } = await CASES[name](shop)
    const resource = await shop.blank(name, forgetful)

    async function check(expected) {
      const live = await look(resource.id)
      expect({ live }).toMatchObject({ live: expected })
      expect(drift(type, resource.state.props, (await resource.read()).props)).toEqual([])
    }

    await resource.create(props)
    const { id } = resource
    await check(seen)
    expect(Object.keys(resource.state.attributes).sort()).toEqual(Object.keys(type.attributes).sort())
    expect(await resource.find()).toBeDefined()

    let current = props
    for (const [edit, expected] of edits) {
      const [before, attributes] = [resource.state.props, resource.state.attributes]
      current = { ...current, ...edit }
      await resource.update(current)
      expect(decide(type, before, resource.state.props).effect).toMatch(/interruption$/)
      await check(expected)
      for (const [key, { from, predict }] of Object.entries(type.attributes)) {
        const value = resource.state.attributes[key]
        if (from && !from.some((property) => property in edit)) expect([key, value]).toEqual([key, attributes[key]])
        expect([key, value]).toEqual([key, predict?.(resource.state.props, stack) ?? value])
      }
    }
    const edited = [...edits.flatMap(([edit]) => Object.keys(edit)), ...inert]
    const inPlace = served
      .find((one) => one.type === name)
      .properties.filter((key) => type.updatable && (type.properties[key].change ?? 'replacement') !== 'replacement')
    expect(inPlace.filter((key) => !edited.includes(key))).toEqual([])

    if (edits.length > 0) {
      await resource.update({ ...props, ...lasting }, { rollingBack: true })
      await check(seen)
    }
    expect(resource.id).toBe(id)

    // From here on another instance holds it, which knows only what `read` gave it.
    const imported = subject(forgetful(type), stack)
    Object.assign(imported.state, { physicalId: id, props: resource.state.props })
    const { attributes = {}, memory } = await imported.read()
    Object.assign(imported.state, { attributes, memory })
    await imported.delete()
    expect(await look(id)).toBeUndefined()
    expect(await resource.read()).toBeUndefined()
    await resource.delete()
    expect(await look(id)).toBeUndefined()
  },
)
