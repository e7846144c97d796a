import { describe, expect, test } from 'vitest'
import { compare } from '../../../src/plan/compare.ts'
import { decide } from '../../../src/plan/decide.ts'
import { support } from '../../../src/providers/aws/support.ts'
import { stuttering } from '../../aws/environment.ts'
import { subject } from '../../support/handlers.ts'
import { CASES } from './cases.ts'
import { answer, callsOf, clearFaults, faults, inject, requestsOf, stack, target } from './lab.ts'

const SUPPORTED = await support()
const INTERRUPTING = /:(StopInstances|Reboot|RevokeSecurityGroup)/

/** The properties in which the live resource differs from `props`. */
async function drift(type, one, props = one.state.props) {
  const seen = await subjectWith(type, one, { props }).read()
  expect(seen, 'the resource exists').toBeDefined()
  const differs = (key) => compare(props[key], seen.props[key], type.properties[key]) !== 'same'
  return Object.fromEntries(Object.entries(seen.props).filter(([key]) => differs(key)))
}

function subjectWith(type, one, changes) {
  const copy = subject(type, stack)
  Object.assign(copy.state, one.state, changes)
  return copy
}

async function contract(name) {
  const type = await target.type(name)
  const {
    base,
    edits = () => [],
    count,
    shared,
    recordOnly,
    unread = [],
    sent = {},
    unserved = [],
    elsewhere = [],
  } = CASES[name]
  const stackTags = type.taggable ? { tags: { stage: 'test' } } : {}

  describe(name, () => {
    test('creates, updates, reverts and deletes, with every step made twice', async () => {
      const props = await base()
      const one = subject(stuttering(type), stack)
      await one.create(props, stackTags)
      const { physicalId, attributes } = one.state
      expect(await drift(type, one)).toEqual({})
      if (count) expect(await count(props)).toBe(1)
      const imported = await subjectWith(type, one, { memory: undefined, attributes: {} }).read()
      expect(imported.attributes ?? {}).toMatchObject(JSON.parse(JSON.stringify(attributes)))

      const edited = new Set([...elsewhere, ...Object.keys(sent)])
      for (const edit of await edits(props)) {
        const label = JSON.stringify(edit)
        const before = one.state.props
        const calls = await callsOf(async () => expect((await one.update({ ...props, ...edit })).kind).toBe('done'))
        const after = one.state.props
        const planned = decide(type, before, after)
        expect.soft(planned.certain ? planned.effect : 'an interruption or none', label).toMatch(/interruption/)
        if (calls.some((call) => INTERRUPTING.test(call)))
          expect.soft(planned.effect, label).not.toBe('no-interruption')
        expect.soft(await drift(type, one), `after ${label}`).toStrictEqual({})
        await one.update(props)
        expect.soft(await drift(type, one), `after reverting ${label}`).toStrictEqual({})

        // A read that only repeated the template would have passed so far.
        const keys = new Set(planned.differences.map(({ path }) => path[0]))
        const seen = await subjectWith(type, one, { props: after }).read()
        const visible = [...keys].filter((key) => !unread.includes(key))
        const unseen = visible.filter(
          (key) => seen && (!(key in seen.props) || compare(after[key], seen.props[key]) === 'same'),
        )
        expect.soft(unseen, `drift from ${label}`).toEqual([])
        for (const key of keys) edited.add(key)
      }
      expect(one.state.physicalId).toBe(physicalId)
      const inPlace = (key) => {
        const change = type.properties[key]?.change
        return type.updatable && change?.worst !== 'not-supported' && /interruption/.test(change?.summary ?? change)
      }
      const declared = SUPPORTED.find((entry) => entry.type === name).properties
      expect
        .soft(
          declared.filter((key) => inPlace(key) && !edited.has(key)),
          'never edited',
        )
        .toEqual([])

      await one.delete()
      await one.delete()
      if (!recordOnly) expect(await one.read()).toBeUndefined()
    })

    if (recordOnly) return

    test.each(Object.entries(sent))(
      'asks for %s, and for its default when it is removed',
      async (key, [value, set, reset]) => {
        const props = await base()
        const one = subject(type, stack)
        await one.create(props)
        for (const [match, reply] of unserved) await answer({ ...match, times: -1 }, reply)
        const textOf = async (next) =>
          (await requestsOf(() => one.update(next)))
            .map(({ call, body }) => `${call} ${decodeURIComponent(body)}`)
            .join('\n')
        expect(await textOf({ ...props, [key]: value })).toContain(set)
        expect(await textOf(props)).toContain(reset)
      },
    )

    test(
      shared ? 'does not take its twin for its own' : 'refuses a resource that was there before, and leaves it alone',
      async () => {
        const props = await base()
        const first = subject(type, stack)
        await first.create(props, stackTags)
        const second = subject(type, stack)
        Object.assign(second.state, { props: first.state.props })
        if (!shared) {
          await expect(second.create(props)).rejects.toMatchObject({
            message: expect.stringMatching(/already exists/),
            untouched: true,
          })
          await expect(second.createAgain()).rejects.toThrow(/already exists/)
        }
        expect(await second.find()).toBeUndefined()
        expect(await drift(type, first)).toStrictEqual({})
      },
    )

    test.each(['drop', 'throttle'])('makes exactly one when any call of its create meets a %s', async (mode) => {
      const first = await base()
      const calls = await callsOf(() => subject(type, stack).create(first))
      for (let skip = 0; skip < calls.length; skip++) {
        const props = await base()
        const one = subject(type, stack)
        await inject({ mode, skip })
        await one.create(props)
        expect((await faults())[0].fired).toBe(1)
        await clearFaults()
        expect(await drift(type, one), `at ${calls[skip]}`).toStrictEqual({})
        if (count) expect(await count(props), `at ${calls[skip]}`).toBe(1)
      }
    })

    test('can be found and deleted when its create fails half-way', async () => {
      const props = await base()
      const one = subject({ ...type, create: (call) => type.create(call).then(failAtTheEnd) }, stack)
      let madeId
      function failAtTheEnd(progress) {
        if (progress.kind === 'wait') return progress
        madeId = progress.physicalId
        throw new Error('lost')
      }
      await expect(one.create(props)).rejects.toThrow('lost')
      one.state.physicalId ??= await one.find()
      expect(one.state.physicalId).toBe(madeId)
      await one.delete()
      expect(await one.read()).toBeUndefined()
    })
  })
}

for (const { type } of SUPPORTED) if (type !== 'AWS::CloudFormation::CustomResource') await contract(type)
