import { defineResource, oneOf, text } from '../../../resource/define.ts'
import { done, type ResourceType } from '../../../resource/handlers.ts'
import type { Records } from '../../../resource/target.ts'
import { closeHandle, openHandle } from '../wait-handle.ts'

const FIXED = { from: [], unique: true }

export function waitHandle(records: Records | undefined): ResourceType {
  return defineResource({
    type: 'OS::Heat::WaitConditionHandle',
    properties: {
      // Each of these is an HTTP request to a URL, and here it is the same URL.
      signal_transport: text({
        default: 'TOKEN_SIGNAL',
        check: oneOf('TOKEN_SIGNAL', 'CFN_SIGNAL', 'TEMP_URL_SIGNAL', 'NO_SIGNAL'),
      }),
    },
    attributes: { endpoint: FIXED, curl_cli: FIXED, token: FIXED, signal: FIXED },
    async create(call) {
      const url = await openHandle(records, call, 'heat')
      const curl_cli = `curl -i -X POST -H 'Content-Type: application/json' -H 'Accept: application/json' ${url}`
      return done({
        physicalId: url,
        attributes: { endpoint: url, curl_cli, token: call.instanceId, signal: { alarm_url: url } },
      })
    },
    read: () => ({ props: {} }),
    delete: (call) => closeHandle(records, call),
  })
}
