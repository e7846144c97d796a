// A small HTTP service. It reads its greeting from a file, and again on SIGHUP.
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'

const { CONFIG, PORT, RELEASE } = process.env
if (RELEASE === 'broken') {
  console.error('release "broken" cannot start')
  process.exit(1)
}

let greeting = readFileSync(CONFIG, 'utf8')
process.on('SIGHUP', () => {
  greeting = readFileSync(CONFIG, 'utf8')
})

const server = createServer((_, response) =>
  response.end(JSON.stringify({ greeting, release: RELEASE, pid: process.pid })),
)
server.listen(Number(PORT), '127.0.0.1')
process.on('SIGTERM', () => server.close())
