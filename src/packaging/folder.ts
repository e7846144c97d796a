export interface PackedFile {
  /** Its path inside the folder that was asked for; empty when a single file was. */
  readonly name: string
  readonly executable: boolean
  readonly bytes: Uint8Array
}

/** Where the files that a template names are read from. Each method gives `undefined` for a path that is not there. */
export interface Folder {
  text(path: string): Promise<string | undefined>
  /** One file, or all that are below a folder. */
  files(path: string): Promise<PackedFile[] | undefined>
}
