import { defineConfig } from 'vitest/config'

// `test/services` needs the labs; everything else runs on a bare machine.
export default defineConfig({
  test: {
    testTimeout: 60_000,
    hookTimeout: 120_000,
    env: { AWS_EC2_METADATA_DISABLED: 'true', AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true' },
    projects: [
      { extends: true, test: { name: 'core', include: ['test/**/*.test.ts'], exclude: ['test/services/**'] } },
      {
        extends: true,
        test: { name: 'services', include: ['test/services/**/*.test.ts'], exclude: ['**/node_modules/**'] },
      },
    ],
  },
})
