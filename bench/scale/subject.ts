/** A stack's size, and how many updates it has had before it is measured. */
export interface Shape {
  readonly resources: number
  readonly updates: number
}

/** Runs `work` and records its time under `name`. */
export type Timed = <T>(name: string, work: () => T | Promise<T>) => Promise<T>

export interface Subject extends Shape {
  readonly state: string
  /** Of `anneal serve` on that state. */
  readonly url: string
  readonly timed: Timed
}

export const TOKEN = 'bench'

const numbers = (count: number) => Array.from({ length: count }, (_, n) => n)

/** Each resource refers to the one at half its number, and every one changes with `revision`. */
export function cloudFormation({ resources }: Shape, revision: string): string {
  const topic = (n: number) => ({
    Type: 'AWS::SNS::Topic',
    Properties: { DisplayName: revision, Tags: n === 0 ? [] : [{ Key: 'up', Value: { Ref: `R${n >> 1}` } }] },
  })
  return JSON.stringify({
    Resources: Object.fromEntries(numbers(resources).map((n) => [`R${n}`, topic(n)])),
    Outputs: { First: { Value: { Ref: 'R0' }, Export: { Name: { Ref: 'AWS::StackName' } } } },
  })
}

export function hot({ resources }: Shape, revision: string): object {
  const resource = (n: number) => ({
    type: 'OS::Heat::TestResource',
    properties: { value: revision },
    depends_on: n === 0 ? [] : [`R${n >> 1}`],
  })
  return {
    heat_template_version: '2021-04-16',
    resources: Object.fromEntries(numbers(resources).map((n) => [`R${n}`, resource(n)])),
    outputs: { first: { value: { get_attr: ['R0', 'output'] } } },
  }
}
