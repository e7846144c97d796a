import type { Effect } from '../../resource/facts.ts'
import { byPresence, inPlaceWith, replacedIf } from './patterns.ts'
import type { Refinements } from './refinement.ts'

const encryption = (added: Effect) =>
  byPresence(`${added} when it is first set, otherwise replacement`, {
    added,
    edited: 'replacement',
    removed: 'replacement',
  })

export const OPENSEARCH: Refinements = {
  'AWS::OpenSearchService::Domain': {
    policies: ['EnableVersionUpgrade'],
    changes: {
      EncryptionAtRestOptions: encryption('no-interruption'),
      EngineVersion: inPlaceWith('EnableVersionUpgrade'),
      VPCOptions: byPresence('some-interruption within a VPC, replacement to leave one and perhaps to enter one', {
        added: replacedIf('a public domain cannot move into a VPC, so AWS replaces it or fails'),
        edited: 'some-interruption',
        removed: 'replacement',
      }),
    },
  },
  'AWS::Elasticsearch::Domain': {
    policies: ['EnableVersionUpgrade'],
    changes: {
      ElasticsearchVersion: inPlaceWith('EnableVersionUpgrade'),
      EncryptionAtRestOptions: encryption('some-interruption'),
    },
  },
}
