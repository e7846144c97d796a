import { createHash } from 'node:crypto'
import { list, object, oneOf, type PropsOf, text } from '../../../resource/define.ts'
import { defineConfig } from './config.ts'

const part = {
  config: text({ required: true }),
  filename: text({ check: (name) => (/["\\\p{Cc}]/u.test(name) ? 'must be a plain file name' : undefined) }),
  type: text({ default: 'text', check: oneOf('text', 'multipart') }),
  subtype: text({ check: (name) => (/^[\w.+-]+$/.test(name) ? undefined : 'must be a MIME subtype') }),
}

function entityOf({ config, filename, type, subtype = 'plain' }: PropsOf<typeof part>): string {
  // A multipart part is a whole message already. cloud-init tells what a plain one is from its first line.
  if (type === 'multipart') return config
  const headers = [
    `Content-Type: text/${subtype}; charset="utf-8"`,
    'MIME-Version: 1.0',
    'Content-Transfer-Encoding: base64',
    ...(filename ? [`Content-Disposition: attachment; filename="${filename}"`] : []),
  ]
  return `${headers.join('\n')}\n\n${Buffer.from(config).toString('base64').replace(/.{76}/g, '$&\n')}`
}

export default defineConfig(
  'OS::Heat::MultipartMime',
  { group: text({ default: 'Heat::Ungrouped' }), parts: list(object(part), { default: [] }) },
  ({ parts }) => {
    const entities = (parts as PropsOf<typeof part>[]).map(entityOf)
    // Equal parts must give an equal text, or the server that takes it would be replaced for nothing.
    const boundary = `==${createHash('sha256').update(entities.join()).digest('hex').slice(0, 32)}==`
    const body = entities.map((entity) => `--${boundary}\n${entity}\n`).join('')
    return `Content-Type: multipart/mixed; boundary="${boundary}"\nMIME-Version: 1.0\n\n${body}--${boundary}--\n`
  },
)
