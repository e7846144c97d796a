import type { Refinements } from './refinement.ts'

export const REFINEMENTS: Refinements = {
  'AWS::AppStream::Fleet': { policies: ['StartFleet', 'StopBeforeUpdate', 'StartAfterUpdate'] },
  'AWS::CloudFormation::Stack': { otherAttributes: {} },
  'AWS::CloudFormation::WaitCondition': { policies: ['ResourceSignal'] },
}
