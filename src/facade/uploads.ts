import { isUrl } from '../model/source.ts'
import type { LookupKind, StackContext } from '../model/stack-context.ts'
import type { Value } from '../model/value.ts'
import { type Asset, isPacking, placeOf, uploadAll } from '../packaging/assets.ts'
import type { Target } from '../resource/target.ts'
import type { LoadedTemplate } from './files.ts'

/** The lookups that the files beside a template answer. */
export const LOCAL_KINDS: readonly LookupKind[] = ['document', 'zip', 'file']

export interface Uploads {
  /** `undefined` for a question that is not about a local file. */
  lookup(kind: LookupKind, key: string): Promise<Value | undefined> | undefined
  readonly upload: () => Promise<void>
}

/** Answers a plan's questions about local files, and notes which of them have to be uploaded. */
export async function uploadsOf(
  loaded: LoadedTemplate | undefined,
  target: Target,
  stack: StackContext,
): Promise<Uploads> {
  const { files, cdk } = loaded ?? {}
  const upload = target.upload?.bind(target)
  const assets: Asset[] = cdk && upload ? (await import('../packaging/assembly.ts')).assetsOf(cdk, stack.binding) : []
  return {
    lookup(kind, path) {
      if (!isPacking(kind)) return kind === 'document' && !isUrl(path) ? files?.text(path) : undefined
      return placeOf(files, path, kind, stack.binding).then((place) => {
        if (place) assets.push({ path, packing: kind, key: place.key })
        return place
      })
    },
    upload: async () => files && upload && uploadAll(assets, files, upload, stack),
  }
}
