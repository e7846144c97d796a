import { InputError, Refusal } from '../model/errors.ts'
import type { Binding, LookupKind, StackContext } from '../model/stack-context.ts'
import type { JsonMap } from '../model/value.ts'
import { stagingBucketName } from '../resource/names.ts'
import type { Target } from '../resource/target.ts'
import { type Archive, archiveOf, type Packing } from './archive.ts'
import type { Folder } from './folder.ts'

/** A local path that has to be in a bucket before an operation begins. */
export interface Asset {
  readonly path: string
  readonly packing: Packing
  readonly key: string
  /** Left out, the staging bucket, where the key has to follow from the content. */
  readonly bucket?: string
}

export function isPacking(kind: LookupKind): kind is Packing {
  return kind === 'zip' || kind === 'file'
}

async function archiveAt(folder: Folder, path: string, packing: Packing): Promise<Archive | undefined> {
  return archiveOf(path, (await folder.files(path)) ?? [], packing)
}

/** Where a local path will be once it is uploaded. Nothing is uploaded here. */
export async function placeOf(
  folder: Folder | undefined,
  path: string,
  packing: Packing,
  binding: Pick<Binding, 'account' | 'region'>,
): Promise<(JsonMap & { readonly key: string }) | undefined> {
  if (!folder) throw new InputError(`${path} is not a place in S3, and this template was not read from a folder`)
  const archive = await archiveAt(folder, path, packing)
  return archive && { bucket: stagingBucketName(binding), key: archive.key }
}

/** Each upload holds its files in memory. */
const AT_ONCE = 8

export async function uploadAll(
  assets: readonly Asset[],
  folder: Folder,
  upload: NonNullable<Target['upload']>,
  stack: StackContext,
): Promise<void> {
  const queue = new Map(assets.map((asset) => [`${asset.bucket}/${asset.key}`, asset])).values()
  const work = async () => {
    for (const { path, packing, key, bucket } of queue) {
      const archive = await archiveAt(folder, path, packing)
      if (!archive) throw new InputError(`there is nothing to upload at ${path}`)
      if (bucket === undefined && archive.key !== key)
        throw new Refusal('stale-plan', `${path} has changed since the plan was made. Plan again.`)
      await upload({ bytes: await archive.bytes(), key, bucket }, stack)
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work))
}
