import fc from 'fast-check'

const IDS = ['A', 'B', 'C', 'D', 'E']
const PARENT_IDS = [...IDS, 'Nest']
const CHILD_IDS = ['X', 'Y']

const small = fc.constantFrom('1', '2')
const sometimes = (arbitrary, freq = 2) => fc.option(arbitrary, { nil: undefined, freq })

const body = (ids) =>
  fc.record({
    Soft: sometimes(small),
    Hard: sometimes(small),
    Key: sometimes(small),
    links: fc.subarray(ids, { maxLength: 2 }),
    after: fc.subarray(ids, { maxLength: 2 }),
    parent: sometimes(fc.constantFrom(...ids)),
    echo: fc.oneof({ weight: 3, arbitrary: fc.constant(undefined) }, fc.constantFrom(...ids)),
  })

/** An edit of a template: a new order of dependencies, some resources rewritten in part, and some dropped. */
const edit = (ids, others = []) =>
  fc.record({
    order: sometimes(fc.shuffledSubarray(ids, { minLength: ids.length })),
    rewrites: fc.array(
      fc.tuple(
        fc.constantFrom(...ids),
        body([...ids, ...others]),
        fc.subarray(['Soft', 'Hard', 'Key', 'links', 'after', 'parent', 'echo']),
      ),
      { maxLength: 4 },
    ),
    drops: fc.subarray(ids, { maxLength: 1 }),
  })

const fault = fc.record({
  id: fc.constantFrom(...IDS, ...CHILD_IDS),
  where: fc.constantFrom('before', 'half', 'after'),
})

const EVERY_CALL = [...IDS, ...CHILD_IDS].map((id) => ({ id, where: 'before' }))

const step = fc.record({
  parent: edit(PARENT_IDS),
  child: edit(CHILD_IDS, ['In']),
  forward: sometimes(fc.array(fault, { minLength: 1, maxLength: 3 })),
  back: fc.oneof(fc.array(fault, { maxLength: 1 }), fc.constant(EVERY_CALL)),
  rollback: fc.boolean(),
  cancelAtCall: fc.oneof({ weight: 5, arbitrary: fc.constant(undefined) }, fc.nat(3)),
  afterFailure: fc.constantFrom('deploy', 'rollback', 'skip'),
})

const start = fc.record({
  parent: fc.tuple(...PARENT_IDS.map(() => body(PARENT_IDS))),
  child: fc.tuple(...CHILD_IDS.map(() => body([...CHILD_IDS, 'In']))),
  nested: fc.boolean(),
  endsStuck: fc.boolean(),
})

/** Every update is refused and nothing rolls back, so the stack is deleted with its updates unconfirmed. */
const STUCK = {
  forward: EVERY_CALL,
  rollback: false,
  afterFailure: 'deploy',
}

function applyEdit(sketch, { order, rewrites, drops }) {
  const bodies = { ...sketch.bodies }
  for (const id of drops) if (Object.keys(bodies).length > 1) delete bodies[id]
  for (const [id, next, keys] of rewrites)
    bodies[id] = bodies[id] ? { ...bodies[id], ...Object.fromEntries(keys.map((key) => [key, next[key]])) } : next
  return { order: order ?? sketch.order, bodies }
}

function templateOf({ order, bodies }, isChild) {
  const resources = {}
  const exists = (id) => id in resources || (isChild && id === 'In')
  const idOf = (id) => (id === 'Nest' ? { 'Fn::GetAtt': 'Nest.Outputs.Out' } : { Ref: id })
  for (const id of order.filter((name) => bodies[name])) {
    const { Soft, Hard, Key, links, after, parent, echo } = bodies[id]
    const DependsOn = after.filter((other) => other in resources)
    const Links = links.filter(exists).map(idOf)
    const soft = echo in resources && echo !== 'Nest' ? { 'Fn::GetAtt': `${echo}.Echo` } : Soft
    resources[id] =
      id === 'Nest'
        ? {
            Type: 'AWS::CloudFormation::Stack',
            DependsOn,
            Properties: { TemplateURL: 'child.json', Parameters: { In: Links[0] ?? { Ref: 'Base' } } },
          }
        : {
            Type: id === 'E' ? 'Fake::Fixed' : 'Fake::Thing',
            DependsOn,
            Properties: { Soft: soft, Hard, Key, Links, Parent: exists(parent) ? idOf(parent) : undefined },
          }
  }
  return isChild
    ? {
        Parameters: { In: { Type: 'String' } },
        Resources: resources,
        Outputs: { Out: { Value: { Ref: Object.keys(resources).at(-1) } } },
      }
    : { Resources: { Base: { Type: 'Fake::Thing' }, ...resources } }
}

/** Seeded histories: each is a list of templates, with the faults that meet each update. */
export function histories(seed, count) {
  const drawn = fc.sample(fc.tuple(start, fc.array(step, { minLength: 3, maxLength: 6 })), {
    seed,
    numRuns: count,
    unbiased: true,
  })
  return drawn.map(([first, steps]) => {
    const sketchOf = (ids, bodies) => ({ order: ids, bodies: Object.fromEntries(ids.map((id, n) => [id, bodies[n]])) })
    let [parent, child] = [sketchOf(PARENT_IDS, first.parent), sketchOf(CHILD_IDS, first.child)]
    return steps.map((next, n) => {
      ;[parent, child] = [applyEdit(parent, next.parent), applyEdit(child, next.child)]
      if (!first.nested) delete parent.bodies.Nest
      // Most histories should get past their create.
      const forward = n === 0 && next.afterFailure !== 'skip' ? undefined : next.forward
      const ending = n === steps.length - 1 && first.endsStuck ? STUCK : {}
      return { ...next, forward, ...ending, parent: templateOf(parent, false), child: templateOf(child, true) }
    })
  })
}
