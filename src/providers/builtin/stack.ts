import { posix } from 'node:path'
import { InputError } from '../../model/errors.ts'
import { isUrl, type Source } from '../../model/source.ts'
import { isList, isMap, isScalar, type Props, type Value } from '../../model/value.ts'
import { anything, dictionary, list, number, object, text } from '../../resource/define.ts'
import type { RunnableType } from '../../resource/handlers.ts'

const inPlace = { change: 'no-interruption' } as const

/** Names a nested template for messages, and gives the folder from which its own relative paths start. */
export function sourceAt(location: string, text: string, parent: Source): Source {
  if (isUrl(location)) return { file: location, text }
  const from = (folder: string) => (posix.isAbsolute(location) ? location : posix.join(folder, location))
  return { file: from(posix.dirname(parent.file)), text, base: posix.dirname(from(parent.base ?? '.')) }
}

function textsOf(items: Value | undefined): string[] | undefined {
  return isList(items) ? items.filter(isScalar).map(String) : undefined
}

export const nestedStack: RunnableType = {
  type: 'AWS::CloudFormation::Stack',
  properties: {
    TemplateURL: text({ ...inPlace, required: true }),
    Parameters: dictionary(anything(), inPlace),
    Tags: list(object({ Key: text({ required: true }), Value: text({ required: true }) }), {
      ...inPlace,
      unordered: true,
    }),
    NotificationARNs: list(text(), inPlace),
    TimeoutInMinutes: number(inPlace),
  },
  attributes: {},
  otherAttributes: {},
  updatable: true,
  taggable: true,
  nesting: {
    child(
      { TemplateURL: location, Parameters: parameters = {}, Tags: tags, NotificationARNs: topics },
      { parent, lookup },
    ) {
      if (typeof location !== 'string' || !isMap(parameters)) return undefined
      const body = lookup('document', location)
      if (body === undefined) throw new InputError(`there is no template at ${location}`)
      if (typeof body !== 'string') return undefined
      const pairs = (isList(tags) ? tags : []).flatMap((tag) =>
        isMap(tag) && isScalar(tag.Key) && isScalar(tag.Value) ? [[String(tag.Key), String(tag.Value)] as const] : [],
      )
      return {
        source: sourceAt(location, body, parent),
        parameters,
        tags: Object.fromEntries(pairs),
        notificationTopics: textsOf(topics),
      }
    },
    timeoutMs: ({ TimeoutInMinutes: minutes }) => (typeof minutes === 'number' ? minutes * 60_000 : undefined),
    attributes: (outputs: Props) =>
      Object.fromEntries(Object.entries(outputs).map(([name, value]) => [`Outputs.${name}`, value])),
  },
}
