import { InputError } from '../../model/errors.ts'
import { assignments, requestOf } from '../session.ts'
import { err } from '../terminal.ts'
import { carryOut, type DeployOptions } from './deploy.ts'

interface ImportOptions extends DeployOptions {
  readonly resource?: readonly string[]
  readonly fromCloudformation?: string | true
}

export async function importResources(
  stack: string,
  template: string | undefined,
  options: ImportOptions,
): Promise<void> {
  const { resource, fromCloudformation } = options
  const request = { ...(await requestOf(options)), stack, template }
  if (fromCloudformation === undefined) {
    if (!template || !resource)
      throw new InputError('give a template and --resource ID=IDENTIFIER, or --from-cloudformation')
    await carryOut({ ...request, imports: assignments('--resource', resource, 'ID=IDENTIFIER') }, options)
    return
  }
  const name = fromCloudformation === true ? stack : fromCloudformation
  const { importFromCloudFormation, releaseSteps } = await import('../../facade/from-cloudformation.ts')
  if (await carryOut(await importFromCloudFormation(name, request), options)) err.print(['', ...releaseSteps(name)])
}
