#!/usr/bin/env node
import { CommanderError } from 'commander'
import { program } from './program.ts'

// A reader that has gone away, as `head` does, must not stop an operation half-way.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {})

try {
  await program.parseAsync()
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2
  else {
    const [{ InputError, messageOf }, { err, safe }] = await Promise.all([
      import('../model/errors.ts'),
      import('./terminal.ts'),
    ])
    err.print(
      err.paint(
        'red',
        `anneal: ${safe(process.env.ANNEAL_DEBUG && error instanceof Error ? (error.stack ?? '') : messageOf(error))}`,
      ),
    )
    process.exitCode = error instanceof InputError ? 2 : 1
  }
}
