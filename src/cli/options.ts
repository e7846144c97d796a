/** The options that several commands take, as commander parses them. */
export interface Shared {
  readonly format?: string
  readonly yes?: boolean
  readonly plugin?: readonly string[]
}

export interface TemplateOptions extends Shared {
  readonly parameter?: readonly string[]
  readonly parameters?: readonly string[]
  readonly environment?: readonly string[]
  readonly tag?: readonly string[]
  readonly target?: 'local' | 'aws' | 'openstack' | 'sandbox'
  readonly policyDuringUpdate?: string
  readonly move?: readonly string[]
}
