import { resolve } from 'node:path'
import { build, normalizePath, type Plugin } from 'vite'

const ENGINE = normalizePath(resolve(import.meta.dirname, '../src'))

/** Builds the console to one script and one style sheet in `dist/console`. Gives the files that went into them. */
export async function buildConsole(): Promise<string[]> {
  const inputs: string[] = []
  const listInputs = (): Plugin => ({
    name: 'list-inputs',
    generateBundle(_, bundle) {
      for (const output of Object.values(bundle)) {
        if (output.type !== 'chunk') continue
        if (output.imports.length > 0)
          this.error(`the console must be one file, and needs ${output.imports.join(', ')}`)
        inputs.push(...output.moduleIds)
      }
    },
  })
  await build({
    configFile: false,
    root: import.meta.dirname,
    logLevel: 'warn',
    define: { 'process.env.NODE_ENV': '"production"' },
    plugins: [listInputs()],
    worker: { plugins: () => [listInputs()] },
    build: {
      outDir: '../dist/console',
      emptyOutDir: true,
      // The first versions that have light-dark().
      target: ['chrome123', 'firefox120', 'safari17.5'],
      modulePreload: false,
      reportCompressedSize: false,
      chunkSizeWarningLimit: 800,
      rolldownOptions: {
        input: `${import.meta.dirname}/main.tsx`,
        output: { entryFileNames: 'console.js', assetFileNames: 'console[extname]' },
        // The wording of plans sits among modules that need Node. Only what the page calls is kept of them.
        external: /^node:/,
        treeshake: { moduleSideEffects: (path) => !path.startsWith('node:') && !path.startsWith(ENGINE) },
        checks: { moduleLevelDirective: false },
      },
    },
  })
  return inputs.filter((path) => !path.startsWith('\0'))
}
