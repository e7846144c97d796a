import { EGRESS } from './group-rules.ts'
import { singleRule } from './single-rule.ts'

export default singleRule(EGRESS, ['DestinationPrefixListId', 'DestinationSecurityGroupId'])
