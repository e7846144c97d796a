import type { Source } from '../model/source.ts'
import { fingerprint } from '../model/value.ts'
import { readTemplate } from '../template/read.ts'
import type { Document } from '../template/template.ts'

/** A reader that parses each template once. It lives as long as one plan and its operation. */
export function documentReader(): (source: Source) => Document {
  const byText = new Map<string, Document[]>()
  return (source) => {
    const documents = byText.get(source.text) ?? []
    const isSame = ({ source: other }: Document) =>
      other.file === source.file &&
      (other.environment === source.environment || fingerprint(other.environment) === fingerprint(source.environment))
    const document = documents.find(isSame) ?? readTemplate(source)
    if (!documents.includes(document)) byText.set(source.text, [...documents, document])
    return document
  }
}
