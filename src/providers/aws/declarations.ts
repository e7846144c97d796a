import { isList, isMap, type Props, Unknown, type Value } from '../../model/value.ts'
import type { Facts } from '../../resource/facts.ts'
import { checkGroupPolicy } from './autoscaling/update-policy.ts'

/** What the planner and the engine need to know of a direct handler before it is loaded. */
export interface Declaration extends Pick<Facts, 'checkUpdatePolicy'> {
  /** The keys of `UpdatePolicy` and `CreationPolicy` that the handler carries out. */
  readonly policies?: readonly string[]
  readonly timeoutSeconds?: number
  /** A sentence for each thing that CloudFormation would refuse. */
  refusals?(props: Props): readonly (string | false)[]
}

/** Surely set: under a condition that is not decided yet, a property may still be left out. */
const isSet = (value: Value | undefined) => value !== undefined && !(value instanceof Unknown && value.choice)
const isNone = (value: Value | undefined) => value === undefined || (isList(value) && value.length === 0)

export const DECLARATIONS: { readonly [type: string]: Declaration } = {
  'AWS::AutoScaling::AutoScalingGroup': {
    policies: ['AutoScalingReplacingUpdate', 'AutoScalingRollingUpdate', 'AutoScalingScheduledAction'],
    checkUpdatePolicy: checkGroupPolicy,
    timeoutSeconds: 36 * 3600,
    refusals: ({ LaunchTemplate: template }) => [
      isMap(template) &&
        (template.Version === '$Latest' || template.Version === '$Default') &&
        'LaunchTemplate.Version must be a number, such as the LatestVersionNumber of the launch template.',
    ],
  },
  // The backfill of a new index takes as long as the table is large.
  'AWS::DynamoDB::Table': { timeoutSeconds: 12 * 3600 },
  // A first snapshot copies the whole volume.
  'AWS::EC2::Volume': { timeoutSeconds: 24 * 3600 },
  'AWS::IAM::Policy': {
    refusals: ({ Roles, Users, Groups }) => [
      [Roles, Users, Groups].every(isNone) && 'At least one of Roles, Users and Groups must name a principal.',
    ],
  },
  'AWS::Lambda::Function': {
    refusals: ({ Code, Runtime }) => [
      isMap(Code) &&
        isSet(Code.ZipFile) &&
        typeof Runtime === 'string' &&
        !/^(nodejs|python|\{\{resolve:)/.test(Runtime) &&
        'Code.ZipFile needs a Node.js or Python runtime.',
    ],
  },
  'AWS::RDS::DBInstance': { timeoutSeconds: 36 * 3600 },
  'AWS::Route53::RecordSet': {
    refusals: ({ HostedZoneId: id, HostedZoneName: name, AZAffinity }) => [
      AZAffinity !== undefined && 'AZAffinity is not supported.',
      ((isSet(id) && isSet(name)) || (id ?? name) === undefined) &&
        'Exactly one of HostedZoneId and HostedZoneName must be set.',
    ],
  },
  'AWS::SecretsManager::Secret': {
    refusals: ({ SecretString, GenerateSecretString: recipe }) => [
      isSet(SecretString) && isSet(recipe) && 'SecretString and GenerateSecretString cannot both be set.',
      isMap(recipe) &&
        ((isSet(recipe.SecretStringTemplate) && recipe.GenerateStringKey === undefined) ||
          (isSet(recipe.GenerateStringKey) && recipe.SecretStringTemplate === undefined)) &&
        'SecretStringTemplate and GenerateStringKey must be set together.',
    ],
  },
  'AWS::SSM::Parameter': {
    refusals: ({ Type }) => [Type === 'SecureString' && 'A template cannot make a SecureString parameter.'],
  },
}
