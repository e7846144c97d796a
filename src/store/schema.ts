import { type Generated, type Kysely, sql } from 'kysely'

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
    /** What a listing shows beside the columns, so that it need not read whole stacks. */
    summary: string
    deleted_at: number | null
    /** While an operation is unfinished. */
    operation_id: string | null
    protection: Generated<string>
  }
  /** One for each root stack. Taking it raises the epoch, and every write names the epoch that it was made under. */
  leases: {
    root_id: string
    epoch: number
    /** Rises when the lease is taken, and with each write under it. */
    revision: number
    holder: string | null
    expires_at: number
    /** Lets a writer that lost its connection find out whether its batch was committed. */
    last_batch: string | null
  }
  versions: Packed & { stack_id: string; number: number }
  instances: Packed & { id: string; stack_id: string }
  events: {
    seq: Generated<number>
    stack_id: string
    root_id: string
    logical_id: string | null
    operation_id: string | null
    client_token: string | null
    time: number
    data: string
  }
  /** Cancels and signals, on their way to a running operation. */
  messages: Packed & { seq: Generated<number>; root_id: string; operation_id: string }
  exports: Packed & { namespace: string; name: string; root_id: string }
  imports: { namespace: string; name: string; root_id: string; stack_name: string }
  /** Small keyed records: change sets, issued keys, and the sandbox's resources. */
  records: Packed & { space: string; key: string }
  audit: { seq: Generated<number>; time: number; stack: string | null; data: string }
}

export type Database = Kysely<Tables>

/** How a database differs in its column types. */
export interface ColumnTypes {
  readonly serial: string
  readonly text: string
}

export type TableName = Exclude<keyof Tables, 'format'>
type ColumnType = 'serial' | `${'text' | 'integer' | 'double precision'}${'' | '?'}`

const packed = { data: 'text', secrets: 'text?' } as const

/** The key and the columns of each table. A `?` allows null. */
export const TABLES: {
  readonly [Name in TableName]: { key: readonly string[]; columns: Record<keyof Tables[Name], ColumnType> }
} = {
  stacks: {
    key: ['id'],
    columns: {
      id: 'text',
      tenant: 'text',
      name: 'text',
      live_name: 'text?',
      root_id: 'text',
      status: 'text',
      created_at: 'double precision',
      summary: 'text',
      deleted_at: 'double precision?',
      operation_id: 'text?',
      protection: 'text',
      ...packed,
    },
  },
  leases: {
    key: ['root_id'],
    columns: {
      root_id: 'text',
      epoch: 'integer',
      revision: 'integer',
      holder: 'text?',
      expires_at: 'double precision',
      last_batch: 'text?',
    },
  },
  versions: { key: ['stack_id', 'number'], columns: { stack_id: 'text', number: 'integer', ...packed } },
  instances: { key: ['id'], columns: { id: 'text', stack_id: 'text', ...packed } },
  events: {
    key: ['seq'],
    columns: {
      seq: 'serial',
      stack_id: 'text',
      root_id: 'text',
      logical_id: 'text?',
      operation_id: 'text?',
      client_token: 'text?',
      time: 'double precision',
      data: 'text',
    },
  },
  messages: { key: ['seq'], columns: { seq: 'serial', root_id: 'text', operation_id: 'text', ...packed } },
  exports: { key: ['namespace', 'name'], columns: { namespace: 'text', name: 'text', root_id: 'text', ...packed } },
  imports: {
    key: ['namespace', 'name', 'root_id'],
    columns: { namespace: 'text', name: 'text', root_id: 'text', stack_name: 'text' },
  },
  records: { key: ['space', 'key'], columns: { space: 'text', key: 'text', ...packed } },
  audit: { key: ['seq'], columns: { seq: 'serial', time: 'double precision', stack: 'text?', data: 'text' } },
}

export const TABLE_NAMES = Object.keys(TABLES) as TableName[]

async function createTables(db: Database, types: ColumnTypes): Promise<void> {
  for (const [name, { key, columns }] of Object.entries(TABLES)) {
    let table = db.schema.createTable<string>(name) as ReturnType<typeof db.schema.createTable<string>>
    for (const [column, declared] of Object.entries<ColumnType>(columns)) {
      const type = declared.replace('?', '')
      table = table.addColumn(column, sql.raw(type === 'serial' || type === 'text' ? types[type] : type), (c) =>
        declared !== type ? c : column === 'protection' ? c.notNull().defaultTo('{}') : c.notNull(),
      )
    }
    await table.addPrimaryKeyConstraint(`${name}_key`, key as never[]).execute()
  }
  const index = (name: TableName, ...columns: string[]) =>
    db.schema
      .createIndex(`${name}_by_${columns.join('_')}`)
      .on(name)
      .columns(columns)

  await index('stacks', 'tenant', 'live_name').unique().execute()
  await index('stacks', 'tenant', 'created_at', 'id').execute()
  await index('stacks', 'root_id').execute()
  await index('stacks', 'operation_id').where('operation_id', 'is not', null).execute()
  await index('instances', 'stack_id').execute()
  await index('events', 'root_id', 'seq').execute()
  await index('events', 'stack_id', 'seq').execute()
  await index('events', 'stack_id', 'logical_id', 'seq').where('logical_id', 'is', null).execute()
  await index('events', 'operation_id', 'logical_id').where('logical_id', 'is', null).execute()
  await index('events', 'client_token').where('client_token', 'is not', null).execute()
  await index('messages', 'root_id').execute()
  await index('exports', 'root_id').execute()
  await index('imports', 'root_id').execute()
  await index('audit', 'stack', 'seq').execute()
}

/** The format's version is the number of these that have run. */
export const MIGRATIONS: readonly ((db: Database, types: ColumnTypes) => Promise<void>)[] = [createTables]
