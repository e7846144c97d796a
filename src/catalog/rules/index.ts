import { AUTO_SCALING } from './auto-scaling.ts'
import { DYNAMODB } from './dynamodb.ts'
import { EC2 } from './ec2.ts'
import { ECS } from './ecs.ts'
import { ELASTICACHE } from './elasticache.ts'
import { KMS } from './kms.ts'
import { LAMBDA } from './lambda.ts'
import { LOAD_BALANCING } from './load-balancing.ts'
import { OPENSEARCH } from './opensearch.ts'
import { fixedAtCreation } from './patterns.ts'
import { RDS } from './rds.ts'
import type { Refinements } from './refinement.ts'

export const REFINEMENTS: Refinements = {
  ...AUTO_SCALING,
  ...DYNAMODB,
  ...EC2,
  ...ECS,
  ...ELASTICACHE,
  ...KMS,
  ...LAMBDA,
  ...LOAD_BALANCING,
  ...OPENSEARCH,
  ...RDS,
  'AWS::AppStream::Fleet': { policies: ['StartFleet', 'StopBeforeUpdate', 'StartAfterUpdate'] },
  'AWS::CloudFormation::Stack': { otherAttributes: {} },
  'AWS::CloudFormation::WaitCondition': { policies: ['ResourceSignal'] },
  'AWS::DocDB::DBCluster': { snapshots: true },
  'AWS::Logs::LogGroup': { changes: { LogGroupClass: fixedAtCreation('log group', 'STANDARD') } },
  'AWS::Neptune::DBCluster': { snapshots: true },
  'AWS::Redshift::Cluster': { snapshots: true },
  'AWS::ServiceCatalog::CloudFormationProvisionedProduct': { otherAttributes: {} },
}
