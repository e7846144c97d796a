import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { constants } from 'node:os'
import type { Credentials } from '../../api/cloudformation/signature.ts'
import { ownCredentials } from '../../api/credentials.ts'
import { OWN_PROJECT } from '../../api/heat/auth.ts'
import { type ServerOptions, startServer } from '../../api/server.ts'
import { newToken, serverToken } from '../../api/token.ts'
import { closeWorkspace } from '../../facade/anneal.ts'
import { newAccessKey } from '../../facade/keys.ts'
import { InputError, messageOf } from '../../model/errors.ts'
import { DEFAULT_PORT } from '../../providers/builtin/wait-handle.ts'
import type { TemplateOptions } from '../options.ts'
import { drained, openHosted, runService, type ServiceOptions, stopSignal } from '../service.ts'
import { err, oneLine, out } from '../terminal.ts'

interface HostOptions extends Pick<TemplateOptions, 'target' | 'plugin'> {
  readonly allowLocal?: string
}

interface ServeOptions extends HostOptions, ServiceOptions {
  readonly host: string
  readonly port?: number
  readonly allowHost?: readonly string[]
  readonly tlsCert?: string
  readonly tlsKey?: string
}

const onFault = (subject: string, error: unknown) => err.print(`anneal: ${oneLine(`${subject}: ${messageOf(error)}`)}`)

function tlsOf({ tlsCert, tlsKey }: ServeOptions): ServerOptions['tls'] {
  if (tlsCert === undefined && tlsKey === undefined) return undefined
  if (tlsCert === undefined || tlsKey === undefined) throw new InputError('--tls-cert and --tls-key go together')
  return { cert: readFileSync(tlsCert), key: readFileSync(tlsKey) }
}

export async function serve(options: ServeOptions): Promise<void> {
  const tls = tlsOf(options)
  await runService(options, async (monitor) => {
    const { token, file } = serverToken(monitor.workspace.folder)
    const server = await startServer({
      workspace: monitor.workspace,
      target: options.target,
      onFault: monitor.onFault,
      monitor,
      concurrency: options.concurrency,
      hostname: options.host,
      port: options.port ?? DEFAULT_PORT,
      tls,
      allowedHosts: options.allowHost,
      token,
      credentials: ownCredentials(),
    })
    out.print(`anneal is listening on ${server.url}`)
    if (file) monitor.log.info(`The token for the Heat API and /console is in ${file}`)
    if (options.target === 'sandbox') monitor.log.info('New stacks go to the sandbox: nothing real is made or changed.')
    if (!tls && !/^(127\.|::1$|localhost$)/.test(options.host))
      monitor.log.warn(
        'Requests are signed but not encrypted. Add --tls-cert and --tls-key, or put a proxy with TLS in front.',
      )
    return () => server.close()
  })
}

/** Runs a command against a server of its own, and stays until the operations that it started have ended. */
export async function exec([program = '', ...args]: readonly string[], options: HostOptions): Promise<void> {
  const host = { workspace: await openHosted(options), target: options.target, onFault }
  try {
    // The command keeps the user's credentials when it may need them for other services.
    const usesAws = options.target === undefined || options.target === 'aws'
    const own = usesAws ? await ownCredentials()() : undefined
    const key: Credentials = own ?? newAccessKey('exec')
    const token = newToken()
    const server = await startServer({
      ...host,
      token,
      hostname: '127.0.0.1',
      port: 0,
      credentials: async () => key,
    })
    const { AWS_REGION, AWS_DEFAULT_REGION } = process.env
    const region =
      AWS_REGION ||
      AWS_DEFAULT_REGION ||
      (own ? await (await import('../../providers/aws/bind.ts')).configuredRegion() : 'us-east-1')
    const env = {
      // With the cloud's own credentials, the command would reach the real Heat. The server has them instead.
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('OS_'))),
      OS_AUTH_TYPE: 'admin_token',
      OS_ENDPOINT: `${server.url}/v1/${OWN_PROJECT}`,
      OS_TOKEN: token,
      AWS_ENDPOINT_URL_CLOUDFORMATION: server.url,
      // With this set to true, the command would reach the real CloudFormation.
      AWS_IGNORE_CONFIGURED_ENDPOINT_URLS: 'false',
      AWS_REGION: region,
      AWS_DEFAULT_REGION: region,
      // A profile that assumes a role would give the command other keys than the server has.
      AWS_ACCESS_KEY_ID: key.accessKeyId,
      AWS_SECRET_ACCESS_KEY: key.secretAccessKey,
      AWS_SESSION_TOKEN: key.sessionToken,
      AWS_PROFILE: undefined,
      ...(own && { AWS_ENDPOINT_URL_STS: server.url }),
    }
    const child = spawn(program, args, { env, stdio: 'inherit' })
    // Ctrl-C reaches the command by itself.
    process.on('SIGINT', () => {}).on('SIGTERM', () => child.kill())
    const [code, signal] = await once(child, 'exit').catch((error: unknown) => {
      onFault(`cannot run ${program}`, error)
      return [127]
    })
    process.exitCode = code ?? 128 + constants.signals[signal as NodeJS.Signals]
    if (host.workspace.running.size > 0 && err.isTerminal)
      err.print('Waiting for the stack operation to end. After Ctrl-C, `anneal resume` finishes it.')
    await Promise.race([drained(host.workspace), stopSignal()])
    await server.close()
  } finally {
    await closeWorkspace(host.workspace)
  }
}
