import type { Source } from '../model/source.ts'
import { readCloudFormation } from './cloudformation/document.ts'
import { readHot } from './hot/document.ts'
import { environmentOf } from './hot/environment.ts'
import { readRoster } from './hot/roster.ts'
import { Locator } from './locator.ts'
import { parse } from './parse.ts'
import type { Document } from './template.ts'

export function readTemplate(source: Source): Document {
  const locator = new Locator(source)
  if (environmentOf(source).isGroup) return readRoster(source, locator)
  const root = parse(source, locator)
  if (root.kind === 'map' && root.entries.has('heat_template_version')) return readHot(root, source, locator)
  if (source.environment)
    throw locator.error(root.at, 'only a HOT template will do here, and this one has no heat_template_version')
  return readCloudFormation(root, source, locator)
}
