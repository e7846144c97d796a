import { execFileSync } from 'node:child_process'
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { build } from 'esbuild'
import { buildConsole } from '../console/build.ts'
import manifest from '../package.json' with { type: 'json' }

// Libraries are bundled, which halves start-up time and pins what they depend on. Only `dependencies` stay outside.

function licences(inputs: readonly string[]): string {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []))
  const packagesByText = new Map<string, string[]>()
  for (const folder of [...folders].sort()) {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'))
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry))
    const text = file ? readFileSync(`${folder}/${file}`, 'utf8').trim() : `Licence: ${license}`
    packagesByText.set(text, [...(packagesByText.get(text) ?? []), `${name} ${version}`])
  }
  return Array.from(packagesByText, ([text, packages]) => `${packages.join('\n')}\n\n${text}\n`).join(
    `\n${'-'.repeat(80)}\n\n`,
  )
}

if (existsSync('dist')) rmSync('dist', { recursive: true })
const bundling = build({
  entryPoints: { cli: 'src/cli/main.ts', index: 'src/index.ts', offline: 'src/offline.ts' },
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  // Kysely is a dependency only because the declarations name its types.
  external: Object.keys(manifest.dependencies).filter((name) => name !== 'kysely'),
  // Bundled CommonJS still calls `require` for Node's own modules.
  banner: {
    js: "const require = (name) => process.getBuiltinModule(name) ?? process.getBuiltinModule('module').createRequire(import.meta.url)(name);",
  },
  minifyWhitespace: true,
  minifySyntax: true,
  legalComments: 'none',
  metafile: true,
  logLevel: 'warning',
})
const [{ metafile }, consoleInputs] = await Promise.all([bundling, buildConsole()])
chmodSync('dist/cli.js', 0o755)
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', licences([...Object.keys(metafile.inputs), ...consoleInputs]))
execFileSync('npx', ['tsc', '-p', 'tsconfig.types.json'], { stdio: 'inherit' })
