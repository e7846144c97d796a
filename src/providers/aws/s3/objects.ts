import { Readable } from 'node:stream'
import { GetObjectCommand, type GetObjectRequest } from '@aws-sdk/client-s3'
import { messageOf } from '../../../model/errors.ts'
import { ResourceError } from '../../../resource/handlers.ts'
import type { Caller } from '../shared/step.ts'
import { s3 } from './service.ts'

/** An object's text; `undefined` when there is no such object. */
export async function readObject(
  caller: Caller,
  object: GetObjectRequest,
  mostBytes: number,
): Promise<string | undefined> {
  const { Body, ContentLength = 0 } = (await s3.find(caller, new GetObjectCommand(object))) ?? {}
  if (ContentLength > mostBytes) {
    if (Body instanceof Readable) Body.destroy()
    throw new ResourceError(`${object.Key} is larger than ${mostBytes} bytes.`)
  }
  return Body?.transformToString().catch((cause: unknown) => {
    throw new ResourceError(messageOf(cause), { retry: true, cause })
  })
}
