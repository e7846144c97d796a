import { Argument, Command, InvalidArgumentError, Option } from 'commander'
import manifest from '../../package.json' with { type: 'json' }

// Only what --help needs is loaded here; each command imports its own code when it runs.

type Action = (...args: never[]) => Promise<void>

function lazy<Module, Name extends keyof Module>(load: () => Promise<Module & Record<Name, Action>>, name: Name) {
  return async (...args: unknown[]) => (await load())[name](...(args as never[]))
}

const repeated = (value: string, earlier: readonly string[] = []) => [...earlier, value]

function wholeNumber(value: string): number {
  if (!/^\d+$/.test(value)) throw new InvalidArgumentError('It must be a whole number.')
  return Number(value)
}

function between(least: number, most: number) {
  return (value: string): number => {
    const number = wholeNumber(value)
    if (number < least || number > most) throw new InvalidArgumentError(`It must be from ${least} to ${most}.`)
    return number
  }
}

const THRESHOLDS = ['interruption', 'replacement', 'data-loss']

function thresholds(value: string, earlier: readonly string[] = []): string[] {
  if (!value.split(',').every((word) => THRESHOLDS.includes(word)))
    throw new InvalidArgumentError(`Allowed choices are ${THRESHOLDS.join(', ')}.`)
  return [...earlier, ...value.split(',')]
}

export const program = new Command('anneal')
  .description('Update running stacks from a template, knowing beforehand what restarts and what is replaced.')
  .version(manifest.version)
  .exitOverride()
  .configureHelp({ subcommandTerm: (made) => `${made.name()} ${made.usage().replace('[options]', '').trim()}` })
  .showHelpAfterError('(add --help for usage)')

/** Every command takes the shared options, so that a script can pass them throughout. */
function command(
  group: string,
  usage: string,
  description: string,
  formats = ['text', 'json'],
  parent = program,
): Command {
  return parent
    .command(usage)
    .helpGroup(group)
    .description(description)
    .addOption(new Option('--format <format>', 'how to print the result').choices(formats).default('text'))
    .option('--plugin <module>', 'load your own resource types (repeatable)', repeated)
    .addOption(new Option('-y, --yes', 'do not ask').hideHelp(!/^(deploy|delete|import|drift)/.test(usage)))
}

function targetOption(): Option {
  return new Option('--target <target>', 'where a new stack lives; by default its types decide').choices([
    'local',
    'aws',
    'openstack',
    'sandbox',
  ])
}

function withTemplate(made: Command): Command {
  return made
    .option('-p, --parameter <Key=Value>', 'a parameter (repeatable)', repeated)
    .option('--parameters <file>', "parameters as a map, or in the AWS CLI's list form (repeatable)", repeated)
    .option('-e, --environment <file>', 'a Heat environment (repeatable); -e "" takes the present one away', repeated)
    .option('--tag <Key=Value>', 'the stack\'s tags (repeatable); --tag "" removes them all', repeated)
    .addOption(targetOption())
    .option('--policy-during-update <file>', "a stack policy that stands in for the stack's own, this once")
    .option('--move <OLD=NEW>', 'keep a resource whose logical id has changed (repeatable)', repeated)
}

const [CHANGE, OPERATE, READ, SERVE] = ['Change a stack:', 'Operate:', 'Read:', 'Serve the APIs:']
const operate = () => import('./commands/operate.ts')
const read = () => import('./commands/read.ts')

function withBaseline(made: Command): Command {
  return withTemplate(made)
    .option('--stack <name>', 'compare with this stack; with --from or --from-git, choose it from a cdk.out folder')
    .addOption(new Option('--from <template>', 'compare with this template, offline').conflicts(['fromGit', 'target']))
    .addOption(new Option('--from-git <ref>', 'compare with the same file at this commit, offline').conflicts('target'))
}

withBaseline(
  command(CHANGE, 'plan <template>', 'say what an update would do, and change nothing', [
    'text',
    'json',
    'markdown',
    'html',
  ]),
)
  .option('--from-cloudformation <stack>', 'compare with a stack that CloudFormation manages; it is only read')
  .option('--refresh', 'with --stack: compare with the resources as they are now')
  .option('--fail-on <what>', `exit with 3 on ${THRESHOLDS.join(', ')}`, thresholds)
  .action(lazy(() => import('./commands/plan.ts'), 'plan'))

withBaseline(command(CHANGE, 'rehearse <template>', 'play an update, and its rollback, on a sandbox copy'))
  .option('--fail <id>', 'make this resource fail')
  .option('--max-interruptions <n>', 'how many resources may be down at once', wholeNumber)
  .action(lazy(() => import('./commands/rehearse.ts'), 'rehearse'))

withTemplate(command(CHANGE, 'deploy <stack> <template>', 'show the plan, ask, then create or update'))
  .option('--allow-data-loss <id>', "let the update destroy this resource's data (repeatable)", repeated)
  .option('--refresh', 'plan against the resources as they are now, undoing any drift')
  .option('--no-rollback', 'on a failure, stop where it is')
  .option('--max-interruptions <n>', 'how many resources may be down at once', wholeNumber)
  .option('--timeout <minutes>', 'fail if creating and updating take longer', wholeNumber)
  .option('--detach', 'hand the operation to the workers of a PostgreSQL state, and return')
  .action(lazy(() => import('./commands/deploy.ts'), 'deploy'))

command(CHANGE, 'delete <stack>', 'delete a stack and its resources')
  .option('--retain <id>', 'leave this resource in place (repeatable)', repeated)
  .action(lazy(operate, 'remove'))

command(OPERATE, 'cancel <stack>', 'roll back a create or an update that is under way').action(lazy(operate, 'cancel'))
command(OPERATE, 'rollback <stack>', 'go back after a failure, or go on with a rollback that failed')
  .option('--skip <id>', 'leave this resource as it is (repeatable)', repeated)
  .action(lazy(operate, 'rollback'))
command(OPERATE, 'resume <stack>', 'finish an operation whose process died').action(lazy(operate, 'resume'))
command(OPERATE, 'drift <stack>', 'show how the resources differ from what was applied')
  .option('--repair', 'plan and carry out the update that undoes it')
  .option('--allow-data-loss <id>', "let the repair destroy this resource's data (repeatable)", repeated)
  .action(lazy(() => import('./commands/drift.ts'), 'drift'))
withTemplate(command(OPERATE, 'import <stack> [template]', 'adopt existing resources, without touching them'))
  .option('--resource <ID=IDENTIFIER>', 'a resource of the template, and what Ref gives for it (repeatable)', repeated)
  .addOption(
    new Option(
      '--from-cloudformation [stack]',
      'adopt every resource of a stack that CloudFormation manages',
    ).conflicts('resource'),
  )
  .action(lazy(() => import('./commands/import.ts'), 'importResources'))
command(OPERATE, 'signal <stack> <id>', 'signal a resource that waits for it')
  .option('--id <text>', 'who is signalling; each sender counts once')
  .option('--data <text>', 'text for the resource')
  .option('--failure', 'report a failure')
  .action(lazy(operate, 'signal'))
command(OPERATE, 'protect <stack>', "set or show a stack's policy and termination protection")
  .option('--policy <file>', 'a stack policy, as JSON')
  .addOption(new Option('--termination <state>', 'refuse to delete the stack').choices(['on', 'off']))
  .action(lazy(operate, 'protect'))

command(READ, 'list', 'list the stacks').action(lazy(read, 'list'))
command(READ, 'status <stack>', "show a stack's resources, parameters and outputs").action(lazy(read, 'status'))
command(READ, 'events <stack>', "show a stack's events, oldest first")
  .option('-f, --follow', 'go on until its operation ends')
  .action(lazy(read, 'events'))
command(READ, 'outputs <stack>', "show a stack's outputs").action(lazy(read, 'outputs'))
command(READ, 'history <stack>', "show a stack's operations").action(lazy(read, 'history'))
command(READ, 'exports', 'list the exports, and who imports each').action(lazy(read, 'exportList'))
command(READ, 'explain <type> [property]', 'say what changing each property of a type does').action(
  lazy(() => import('./commands/explain.ts'), 'explain'),
)

function hosting(usage: string, description: string): Command {
  return command(SERVE, usage, description)
    .addOption(targetOption())
    .option('--allow-local <folder>', 'accept Local:: types, with their paths inside this folder')
}

function service(made: Command, drainSeconds: number): Command {
  return made
    .option('--concurrency <n>', 'how many queued operations to run at once (default: 32)', between(1, 1000))
    .option('--drain <seconds>', 'how long operations may go on after SIGTERM', between(0, 86_400), drainSeconds)
    .option('--keep-days <n>', 'remove events and deleted stacks that are older', wholeNumber)
}

service(hosting('serve', 'serve the APIs until stopped'), 5)
  .option('--host <host>', 'the address to listen on', '127.0.0.1')
  .option('--port <n>', 'the port (default: 8300); 0 takes a free one', wholeNumber)
  .option('--allow-host <name>', 'another name that the console is reached by (repeatable)', repeated)
  .option('--tls-cert <file>', 'serve HTTPS with this certificate')
  .option('--tls-key <file>', "the certificate's private key")
  .action(lazy(() => import('./commands/serve.ts'), 'serve'))
hosting('console', 'open the console in a browser, on a private server').action(
  lazy(() => import('./commands/console.ts'), 'openConsole'),
)
hosting('exec <command...>', 'run aws, cdk or openstack against a private server')
  .usage('[options] -- <command...>')
  .action(lazy(() => import('./commands/serve.ts'), 'exec'))
command(SERVE, 'keys <issue|list|revoke> [name-or-id]', 'manage the keys that may sign API requests').action(
  lazy(() => import('./commands/keys.ts'), 'keys'),
)

const SHARE = 'Look after the state:'
const state = () => import('./commands/state.ts')

service(command(SHARE, 'worker', 'take operations from PostgreSQL until stopped'), 25)
  .option('--allow-local <folder>', "run this host's Local:: types, with their paths inside this folder")
  .option('--host <host>', 'the address of --port', '127.0.0.1')
  .option('--port <n>', 'serve /healthz, /readyz and /metrics on this port', wholeNumber)
  .action(lazy(() => import('./commands/worker.ts'), 'worker'))
command(SHARE, 'audit [stack]', 'show who asked for what')
  .option('--days <n>', 'only the last days', wholeNumber)
  .action(lazy(state, 'audit'))

const upkeep = program.command('state').helpGroup(SHARE).description('export, import, prune, or rotate the key')
const task = (usage: string, description: string) => command('Commands:', usage, description, undefined, upkeep)
task('export', 'write a backup, with its secrets encrypted')
  .argument('[file]', 'a new file, or - for standard output', '-')
  .action(lazy(state, 'exportState'))
task('import', 'fill an empty state from a backup')
  .argument('[file]', 'the backup, or - for standard input', '-')
  .action(lazy(state, 'importState'))
task('rotate-key', 'encrypt every secret under the first key of ANNEAL_KEY, or under a new one in the key file').action(
  lazy(state, 'rotateKey'),
)
task('prune', 'remove old events, and deleted stacks with their change sets')
  .requiredOption('--keep-days <n>', 'how many days to keep', wholeNumber)
  .option('--keep-audit-days <n>', 'remove older entries of the audit trail too', wholeNumber)
  .action(lazy(state, 'prune'))

program
  .command('completion')
  .description('print a script that completes commands and options')
  .addArgument(new Argument('<shell>').choices(['bash', 'zsh', 'fish']))
  .action(async (shell) => console.log((await import('./completion.ts')).completionScript(program, shell)))
