import type { Json } from '../../../model/value.ts'

/** A template may give a JSON document as a map or as text. The APIs take text. */
export function documentText(document: Json): string
export function documentText(document: Json | undefined): string | undefined
export function documentText(document: Json | undefined): string | undefined {
  return document === undefined || typeof document === 'string' ? document : JSON.stringify(document)
}

/** Text that is not JSON stays as it is. */
export function parseDocument(text: string | undefined): Json | undefined {
  try {
    return text ? (JSON.parse(text) as Json) : undefined
  } catch {
    return text
  }
}

/** For SQS and SNS, whose attributes are all text. */
export function attributeTexts(values: { readonly [name: string]: Json | undefined }): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) => (value === undefined ? [] : [[name, documentText(value)]])),
  )
}

/** The reverse: each attribute in the kind of its sample, where an empty map stands for a document. */
export function attributeValues(
  texts: { readonly [name: string]: string | undefined },
  samples: { readonly [name: string]: Json | undefined },
): Record<string, Json | undefined> {
  const value = (name: string) => (typeof samples[name] === 'string' ? texts[name] : parseDocument(texts[name]))
  return Object.fromEntries(Object.keys(samples).map((name) => [name, value(name)]))
}
