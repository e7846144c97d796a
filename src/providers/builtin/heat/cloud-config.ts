import { anything, dictionary } from '../../../resource/define.ts'
import { defineConfig } from './config.ts'

// JSON is YAML, and leaves cloud-init no doubt about what is text.
export default defineConfig(
  'OS::Heat::CloudConfig',
  { cloud_config: dictionary(anything({ exact: true }), { default: {} }) },
  ({ cloud_config }) => `#cloud-config\n${JSON.stringify(cloud_config, undefined, 2)}\n`,
)
