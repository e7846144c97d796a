import { basename, dirname, resolve } from 'node:path'
import { InputError } from '../model/errors.ts'
import type { Folder } from '../packaging/folder.ts'
import {
  folderOnDisk,
  isAssembly,
  type LoadedTemplate,
  loadAssembly,
  loadTemplate,
  type TemplateInput,
} from './files.ts'

/** Two versions of a template. Give one of `from` and `fromGit`. */
export interface TemplateEdit {
  readonly template: TemplateInput
  /** The template that is running. */
  readonly from?: TemplateInput
  /** A git commit at which the same path holds the template that is running. */
  readonly fromGit?: string
  /** Chooses among the stacks of a cdk.out folder. */
  readonly stack?: string
}

async function sameStack(assembly: Folder, path: string, label: string, { cdk }: LoadedTemplate, name?: string) {
  const { chooseStack, stackNamed } = await import('../packaging/assembly.ts')
  return loadAssembly(assembly, path, label, (stacks) =>
    !cdk || (cdk.isAlone && stacks.length === 1) ? chooseStack(stacks, name, label) : stackNamed(stacks, cdk.names[1]),
  )
}

/** The template that an edit starts from; `undefined` when there was none. */
export async function loadEarlier(
  { template, from, fromGit, stack }: TemplateEdit,
  now: LoadedTemplate,
): Promise<LoadedTemplate | undefined> {
  if (from !== undefined && fromGit === undefined) {
    if (from === '-' && template === '-') throw new InputError('only one template can come from standard input')
    return isAssembly(from) ? sameStack(folderOnDisk(from), from, from, now, stack) : loadTemplate(from)
  }
  if (fromGit === undefined || from !== undefined) throw new InputError('give one of --from and --from-git')
  if (typeof template !== 'string' || template === '-') throw new InputError('--from-git needs a template in a file')
  const folder = resolve(now.cdk ? template : dirname(template))
  const files = await (await import('./git.ts')).folderAtRef(folder, fromGit)
  const [file, text] = [`${fromGit}:${template}`, await files.text(now.cdk ? 'manifest.json' : basename(template))]
  if (text === undefined) return undefined
  return now.cdk ? sameStack(files, template, file, now) : { source: { file, text }, folder, files }
}
