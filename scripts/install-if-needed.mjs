// Lets `npm test` and `npm run demo` work on a fresh clone. It is plain JavaScript because nothing is installed yet.
import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'

const { dependencies, devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'))
if (
  !Object.keys({ ...dependencies, ...devDependencies }).every((name) => existsSync(`node_modules/${name}/package.json`))
) {
  execFileSync('npm', ['ci', '--include=dev', '--ignore-scripts'], { stdio: 'inherit' })
}
