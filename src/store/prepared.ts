import type { Compilable, CompiledQuery, QueryResult } from 'kysely'
import type { Database } from './schema.ts'

const compiledByDialect = new WeakMap<object, Map<string, CompiledQuery>>()

/**
 * Runs a frequent statement without building it anew, which would cost more than running it.
 * `build` must give the same SQL for the same `key`, and take `parameters` in their order.
 */
export function runPrepared<Row>(
  db: Database,
  key: string,
  parameters: readonly unknown[],
  build: () => Compilable<Row>,
): Promise<QueryResult<Row>> {
  const { adapter } = db.getExecutor()
  const known = compiledByDialect.get(adapter) ?? new Map<string, CompiledQuery>()
  const compiled = known.get(key) ?? build().compile()
  compiledByDialect.set(adapter, known.set(key, compiled))
  return db.executeQuery<Row>({ ...compiled, parameters })
}
