import { strToU8, type Zippable, zipSync } from 'fflate'

// CloudFormation lets inline code import a module that answers a custom resource's request. These have its interface.
const NODE_RESPONSE = `exports.SUCCESS = 'SUCCESS'
exports.FAILED = 'FAILED'
exports.send = (event, context, status, data, physicalResourceId, noEcho) =>
  new Promise((resolve) => {
    const body = JSON.stringify({
      Status: status,
      Reason: 'See the details in CloudWatch Log Stream: ' + context.logStreamName,
      PhysicalResourceId: physicalResourceId || context.logStreamName,
      StackId: event.StackId,
      RequestId: event.RequestId,
      LogicalResourceId: event.LogicalResourceId,
      NoEcho: noEcho || false,
      Data: data,
    })
    const finish = (outcome) => {
      console.log('Response:', outcome.statusCode || outcome.message)
      if (context.done) context.done()
      resolve()
    }
    const headers = { 'content-type': '', 'content-length': Buffer.byteLength(body) }
    require(new URL(event.ResponseURL).protocol.slice(0, -1))
      .request(event.ResponseURL, { method: 'PUT', headers }, (reply) => finish(reply.resume()))
      .on('error', finish)
      .end(body)
  })
`

const PYTHON_RESPONSE = `import json
import urllib.request

SUCCESS = "SUCCESS"
FAILED = "FAILED"


def send(event, context, responseStatus, responseData, physicalResourceId=None, noEcho=False, reason=None):
    body = json.dumps({
        "Status": responseStatus,
        "Reason": reason or "See the details in CloudWatch Log Stream: " + context.log_stream_name,
        "PhysicalResourceId": physicalResourceId or context.log_stream_name,
        "StackId": event["StackId"],
        "RequestId": event["RequestId"],
        "LogicalResourceId": event["LogicalResourceId"],
        "NoEcho": noEcho,
        "Data": responseData,
    }).encode()
    request = urllib.request.Request(event["ResponseURL"], body, {"Content-Type": ""}, method="PUT")
    try:
        with urllib.request.urlopen(request) as reply:
            print("Response:", reply.status)
    except OSError as error:
        print("Response:", error)
`

// Lambda's runtime user has to be able to read the files, and equal code has to give an equal digest.
const FILE = { os: 3, attrs: 0o100644 * 2 ** 16, mtime: new Date(2000, 0, 1) }

/** The archive for `Code.ZipFile`. */
export function zipInline(source: string, runtime: string | undefined): Uint8Array {
  const isPython = runtime?.startsWith('python')
  const files: Zippable = { [isPython ? 'index.py' : 'index.js']: strToU8(source) }
  if (isPython && source.includes('cfnresponse')) files['cfnresponse.py'] = strToU8(PYTHON_RESPONSE)
  if (!isPython && source.includes('cfn-response')) {
    files['cfn-response.js'] = files['node_modules/cfn-response.js'] = strToU8(NODE_RESPONSE)
  }
  return zipSync(files, FILE)
}
