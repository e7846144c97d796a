import { anything, dictionary, list, text } from '../../../resource/define.ts'
import { defineConfig } from './config.ts'

export default defineConfig(
  'OS::Heat::SoftwareConfig',
  {
    config: text({ default: '' }),
    group: text({ default: 'Heat::Ungrouped' }),
    options: dictionary(anything()),
    inputs: list(dictionary(anything())),
    outputs: list(dictionary(anything())),
  },
  ({ config }) => config as string,
)
