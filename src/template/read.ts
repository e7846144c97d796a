import type { Source } from '../model/source.ts'
import { readCloudFormation } from './cloudformation/document.ts'
import { Locator } from './locator.ts'
import { parse } from './parse.ts'
import type { Document } from './template.ts'

export function readTemplate(source: Source): Document {
  const locator = new Locator(source)
  return readCloudFormation(parse(source, locator), source, locator)
}
