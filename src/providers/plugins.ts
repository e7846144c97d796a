import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { InputError, messageOf } from '../model/errors.ts'
import { defineResource } from '../resource/define.ts'
import type { ResourceType } from '../resource/handlers.ts'

function isDefinition(value: unknown): value is ResourceType {
  return typeof value === 'object' && value !== null && 'type' in value && 'create' in value
}

/** The resource types that a module exports, alone or in lists. It is named by path, or as a package. */
export async function loadPlugin(specifier: string): Promise<ResourceType[]> {
  try {
    const path = existsSync(specifier) ? resolve(specifier) : createRequire(resolve('plugin')).resolve(specifier)
    const exported: Record<string, unknown> = await import(pathToFileURL(path).href)
    const types = [...new Set(Object.values(exported).flat())].filter(isDefinition).map((type) => defineResource(type))
    if (types.length === 0) throw new Error('it exports nothing made by defineResource')
    return types
  } catch (error) {
    throw new InputError(`cannot load the plugin ${specifier}: ${messageOf(error).split('\n')[0]}`)
  }
}
