import { isList, type JsonMap } from '../../model/value.ts'

/** Faults that pass a template's validation, and that AWS finds only when it calls the service. */
export const LATE_FAULTS: { readonly [type: string]: (props: JsonMap) => string | undefined } = {
  'AWS::IAM::Policy': ({ Groups, Roles, Users }) =>
    [Groups, Roles, Users].some((names) => isList(names) && names.length > 0)
      ? undefined
      : 'At least one of [Groups,Roles,Users] must be non-empty.',
}
