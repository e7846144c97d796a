import { INGRESS } from './group-rules.ts'
import { singleRule } from './single-rule.ts'

export default singleRule(INGRESS, [
  'GroupName',
  'SourcePrefixListId',
  'SourceSecurityGroupId',
  'SourceSecurityGroupName',
  'SourceSecurityGroupOwnerId',
])
