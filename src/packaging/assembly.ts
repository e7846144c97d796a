import { posix } from 'node:path'
import { InputError, Refusal } from '../model/errors.ts'
import type { Binding } from '../model/stack-context.ts'
import type { Tags } from '../model/state.ts'
import { didYouMean } from '../model/suggest.ts'
import { isMap, isScalar, type Json, type JsonMap, mapValues } from '../model/value.ts'
import { parse } from '../template/parse.ts'
import { toJson } from '../template/tree.ts'
import type { Asset } from './assets.ts'
import type { Folder } from './folder.ts'

// A cloud assembly: the cdk.out folder that the CDK writes.

export interface AssemblyStack {
  /** Its stack name, its artifact id and its construct path. */
  readonly names: readonly [name: string, id: string, path: string]
  /** From the assembly's folder. */
  readonly template: string
  readonly environment: string
  readonly tags: Tags | undefined
  /** Its asset manifests, whose paths start in the template's folder. */
  readonly manifests: readonly JsonMap[]
}

export const MANIFEST = 'manifest.json'

const mapAt = (value: Json | undefined, key: string): JsonMap => (isMap(value) && isMap(value[key]) ? value[key] : {})
const textOf = (value: Json | undefined) => (isScalar(value) ? String(value) : '')
const mapsIn = (map: JsonMap) => Object.values(map).filter((value) => isMap(value))

async function readJson(folder: Folder, path: string, label: string): Promise<JsonMap> {
  const [file, text] = [posix.join(label, path), await folder.text(path)]
  if (text === undefined) throw new InputError(`cannot read ${file}: there is no such file. Run cdk synth`)
  const value = toJson(parse({ file, text }))
  return isMap(value) ? value : {}
}

/** The stacks of an assembly, those of its stages included. `label` names the folder in messages. */
export async function stacksIn(folder: Folder, label: string, base = '.'): Promise<AssemblyStack[]> {
  const manifest = await readJson(folder, posix.join(base, MANIFEST), label)
  if ([manifest.missing ?? []].flat().length > 0)
    throw new InputError(`${label} holds dummy values, since context was missing. Run cdk synth with credentials`)
  const artifacts = mapAt(manifest, 'artifacts')
  const found = Object.entries(artifacts).map(async ([id, artifact]): Promise<AssemblyStack[]> => {
    if (!isMap(artifact)) return []
    const properties = mapAt(artifact, 'properties')
    const stage = posix.join(base, textOf(properties.directoryName))
    if (artifact.type === 'cdk:cloud-assembly' && stage !== base) return stacksIn(folder, label, stage)
    if (artifact.type !== 'aws:cloudformation:stack') return []
    const manifests = [artifact.dependencies ?? []]
      .flat()
      .map((name) => mapAt(artifacts, textOf(name)))
      .filter(({ type }) => type === 'cdk:asset-manifest')
      .map((entry) => readJson(folder, posix.join(base, textOf(mapAt(entry, 'properties').file)), label))
    return [
      {
        names: [textOf(properties.stackName) || id, id, textOf(artifact.displayName)],
        template: posix.join(base, textOf(properties.templateFile)),
        environment: textOf(artifact.environment),
        tags: isMap(properties.tags) ? mapValues(properties.tags, textOf) : undefined,
        manifests: await Promise.all(manifests),
      },
    ]
  })
  return (await Promise.all(found)).flat()
}

export function stackNamed(stacks: readonly AssemblyStack[], name: string): AssemblyStack | undefined {
  // Stacks of different stages may share a stack name, but never an id.
  const named = stacks.filter(({ names }) => names.includes(name))
  if (named.length > 1)
    throw new InputError(`${name} names several stacks: ${named.map(({ names }) => names[1]).join(', ')}`)
  return named[0]
}

/** The stack of that name, or else the only one. */
export function chooseStack(stacks: readonly AssemblyStack[], name: string | undefined, label: string): AssemblyStack {
  const chosen = stacks.length === 1 ? stacks[0] : name === undefined ? undefined : stackNamed(stacks, name)
  if (chosen) return chosen
  const names = stacks.map((stack) => stack.names[0])
  if (names.length === 0) throw new InputError(`${label} holds no stack`)
  const advice = name === undefined ? 'Choose one with --stack' : `None is named ${name}.${didYouMean(name, names)}`
  throw new InputError(`${label} holds the stacks ${names.join(', ')}. ${advice}`)
}

function filesOf({ manifests }: AssemblyStack): { source: JsonMap; destination: JsonMap }[] {
  return manifests
    .flatMap((manifest) => mapsIn(mapAt(manifest, 'files')))
    .flatMap((file) =>
      mapsIn(mapAt(file, 'destinations')).map((destination) => ({ source: mapAt(file, 'source'), destination })),
    )
}

/** Points each nested stack at its template in the assembly, so that it is known before anything is uploaded. */
export function withLocalNesting(text: string, stack: AssemblyStack): string {
  if (!/^\s*\{/.test(text) || !text.includes('"AWS::CloudFormation::Stack"')) return text
  const localPath = (resource: JsonMap, url: string) =>
    textOf(mapAt(resource, 'Metadata')['aws:asset:path']) ||
    textOf(filesOf(stack).find(({ destination }) => url.includes(`/${textOf(destination.objectKey)}"`))?.source.path)
  const localize = (_: string, value: Json): Json => {
    if (!isMap(value) || value.Type !== 'AWS::CloudFormation::Stack') return value
    const properties = mapAt(value, 'Properties')
    const url = JSON.stringify(properties.TemplateURL ?? '', undefined, 1)
    const path = localPath(value, url)
    // Each NUL becomes a line break, so that the lines after it keep the numbers that they have in the CDK's file.
    const padding = '\0'.repeat(url.split('\n').length - 1)
    return path ? { ...value, Properties: { ...properties, TemplateURL: path + padding } } : value
  }
  try {
    return JSON.stringify(JSON.parse(text), localize, 1).replace(
      /("TemplateURL": "[^"]*?)((?:\\u0000)+)"/g,
      (_, head: string, padding: string) => `${head}"${padding.replaceAll('\\u0000', '\n')}`,
    )
  } catch {
    // The template's reader says where the fault is.
    return text
  }
}

/** What has to be uploaded for a stack. It refuses a stack that anneal cannot deploy to this account. */
export function assetsOf(stack: AssemblyStack, { account, region, partition }: Binding): Asset[] {
  const [name] = stack.names
  const [madeFor = '', madeIn = ''] = stack.environment.replace('aws://', '').split('/')
  if (!['', 'unknown-account', account].includes(madeFor) || !['', 'unknown-region', region].includes(madeIn))
    throw new Refusal(
      'wrong-target',
      `${name} was synthesized for ${stack.environment}, and this run points at aws://${account}/${region}.`,
    )
  if (stack.manifests.some((manifest) => mapsIn(mapAt(manifest, 'dockerImages')).length > 0))
    throw new InputError(`${name} has Docker image assets, which anneal cannot build. Use anneal exec -- cdk deploy`)
  const values: Tags = { AccountId: account, Region: region, Partition: partition }
  const filled = (value: Json | undefined) =>
    textOf(value).replace(/\$\{AWS::(AccountId|Region|Partition)\}/g, (_, key: string) => values[key] ?? '')
  return filesOf(stack).flatMap(({ source, destination }) => {
    const path = textOf(source.path)
    if (!path) throw new InputError(`${name} has an asset that a command builds, which anneal does not run`)
    // The engine reads templates from the folder.
    if (path === posix.basename(stack.template)) return []
    const packing = source.packaging === 'zip' ? 'zip' : 'file'
    return [{ path, packing, key: filled(destination.objectKey), bucket: filled(destination.bucketName) }]
  })
}
