import type { Generated, Kysely } from 'kysely'

/** A record as JSON, with its secrets cut out and encrypted beside it. */
export interface Packed {
  data: string
  secrets: string | null
}

export interface Tables {
  format: { version: number }
  stacks: Packed & {
    id: string
    tenant: string
    name: string
    /** The name, until the stack is deleted. */
    live_name: string | null
    root_id: string
    status: string
    created_at: number
    protection: Generated<string>
  }
  /** One for each root stack. Taking it raises the epoch, and every write names the epoch that it was made under. */
  leases: { root_id: string; epoch: number; holder: string | null; expires_at: number }
  versions: Packed & { stack_id: string; number: number }
  instances: Packed & { id: string; stack_id: string }
  events: {
    seq: Generated<number>
    stack_id: string
    root_id: string
    logical_id: string | null
    operation_id: string | null
    client_token: string | null
    data: string
  }
  /** Cancels and signals, on their way to a running operation. */
  messages: Packed & { seq: Generated<number>; root_id: string; operation_id: string }
  exports: Packed & { namespace: string; name: string; root_id: string }
  imports: { namespace: string; name: string; root_id: string; stack_name: string }
  /** Small keyed records: change sets, issued keys, and the sandbox's resources. */
  records: Packed & { space: string; key: string }
}

export type Database = Kysely<Tables>

/** How a database differs in its column types. */
export interface ColumnTypes {
  readonly serial: 'integer' | 'bigserial'
}

async function createTables(db: Database, { serial }: ColumnTypes): Promise<void> {
  type Columns = Record<string, 'text' | 'text?' | 'integer' | 'double precision' | 'serial'>
  const packed: Columns = { data: 'text', secrets: 'text?' }
  const table = async (name: keyof Tables, key: readonly string[], columns: Columns) => {
    let builder = db.schema.createTable<string>(name) as ReturnType<typeof db.schema.createTable<string>>
    for (const [column, type] of Object.entries(columns)) {
      if (type === 'serial') builder = builder.addColumn(column, serial, (c) => c.primaryKey())
      else if (type === 'text?') builder = builder.addColumn(column, 'text')
      else
        builder = builder.addColumn(column, type, (c) =>
          column === 'protection' ? c.notNull().defaultTo('{}') : c.notNull(),
        )
    }
    await (key.length > 0 ? builder.addPrimaryKeyConstraint(`${name}_key`, key as never[]) : builder).execute()
  }
  const index = (name: keyof Tables, ...columns: string[]) =>
    db.schema
      .createIndex(`${name}_by_${columns.join('_')}`)
      .on(name)
      .columns(columns)

  await table('stacks', ['id'], {
    id: 'text',
    tenant: 'text',
    name: 'text',
    live_name: 'text?',
    root_id: 'text',
    status: 'text',
    created_at: 'double precision',
    protection: 'text',
    ...packed,
  })
  await index('stacks', 'tenant', 'live_name').unique().execute()
  await index('stacks', 'tenant', 'created_at', 'id').execute()
  await index('stacks', 'root_id').execute()
  await table('leases', ['root_id'], {
    root_id: 'text',
    epoch: 'integer',
    holder: 'text?',
    expires_at: 'double precision',
  })
  await table('versions', ['stack_id', 'number'], { stack_id: 'text', number: 'integer', ...packed })
  await table('instances', ['id'], { id: 'text', stack_id: 'text', ...packed })
  await index('instances', 'stack_id').execute()
  await table('events', [], {
    seq: 'serial',
    stack_id: 'text',
    root_id: 'text',
    logical_id: 'text?',
    operation_id: 'text?',
    client_token: 'text?',
    data: 'text',
  })
  await index('events', 'root_id', 'seq').execute()
  await index('events', 'stack_id', 'seq').execute()
  await index('events', 'stack_id', 'logical_id', 'seq').where('logical_id', 'is', null).execute()
  await index('events', 'client_token').where('client_token', 'is not', null).execute()
  await table('messages', [], { seq: 'serial', root_id: 'text', operation_id: 'text', ...packed })
  await index('messages', 'root_id').execute()
  await table('exports', ['namespace', 'name'], { namespace: 'text', name: 'text', root_id: 'text', ...packed })
  await index('exports', 'root_id').execute()
  await table('imports', ['namespace', 'name', 'root_id'], {
    namespace: 'text',
    name: 'text',
    root_id: 'text',
    stack_name: 'text',
  })
  await index('imports', 'root_id').execute()
  await table('records', ['space', 'key'], { space: 'text', key: 'text', ...packed })
}

/** The format's version is the number of these that have run. */
export const MIGRATIONS: readonly ((db: Database, types: ColumnTypes) => Promise<void>)[] = [createTables]
