import type { Command } from 'commander'

const flagsOf = (command: Command) => [
  ...command.options.flatMap(({ long, hidden }) => (hidden ? [] : (long ?? []))),
  '--help',
]

function bash(program: Command): string {
  const cases = program.commands.map((command) => `    ${command.name()}) words='${flagsOf(command).join(' ')}' ;;`)
  const choices = program.commands.flatMap((command) =>
    command.options.flatMap(({ long, argChoices }) =>
      argChoices ? `    '${command.name()} ${long}') words='${argChoices.join(' ')}' ;;` : [],
    ),
  )
  return `_anneal() {
  local word=\${COMP_WORDS[COMP_CWORD]} words=
  if ((COMP_CWORD == 1)); then words='${program.commands.map((command) => command.name()).join(' ')}'
  elif [[ $word == -* ]]; then case \${COMP_WORDS[1]} in
${cases.join('\n')}
  esac
  else case "\${COMP_WORDS[1]} \${COMP_WORDS[COMP_CWORD-1]}" in
${choices.join('\n')}
  esac
  fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _anneal anneal`
}

function fish(program: Command): string {
  const quoted = (text: string) => `'${text.replace(/['\\]/g, '\\$&')}'`
  const lines = program.commands.flatMap((command) => [
    `complete -c anneal -n __fish_use_subcommand -f -a ${command.name()} -d ${quoted(command.description())}`,
    ...command.options
      .filter(({ hidden }) => !hidden)
      .map(({ long = '', description, argChoices }) => {
        const values = argChoices ? ` -x -a ${quoted(argChoices.join(' '))}` : ''
        return `complete -c anneal -n '__fish_seen_subcommand_from ${command.name()}' -l ${long.slice(2)}${values} -d ${quoted(description)}`
      }),
  ])
  return lines.join('\n')
}

/** A completion script, made from the commands' own declarations. */
export function completionScript(program: Command, shell: 'bash' | 'zsh' | 'fish'): string {
  return shell === 'fish'
    ? fish(program)
    : `${shell === 'zsh' ? 'autoload -U +X bashcompinit && bashcompinit\n' : ''}${bash(program)}`
}
