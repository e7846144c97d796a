import { join } from 'node:path'
import { expect } from 'vitest'
import { project } from '../../support/project.ts'
import { endpoint } from '../aws/lab.ts'

const AWS = join(process.env.LAB_TOOLS ?? '', 'bin/aws')

/** A project whose commands reach the lab, and can run a real client through `anneal exec`. */
export function workplace(more = {}) {
  const scratch = project({
    AWS_PAGER: '',
    AWS_ENDPOINT_URL_S3_FOR_CLOUDFORMATION: endpoint,
    CDK_DISABLE_CLI_TELEMETRY: 'true',
    CDK_DISABLE_VERSION_CHECK: 'true',
    ...more,
  })
  async function exec(command, env) {
    const { code, stdout, stderr } = await scratch.start(['exec', '--', ...command], { env }).ended
    expect(code, `${command.join(' ')}\n${stdout}${stderr}`).toBe(0)
    return { stdout, stderr }
  }
  return { ...scratch, exec, aws: async (...args) => (await exec([AWS, 'cloudformation', ...args])).stdout }
}
