import { generateKeyPair } from 'node:crypto'
import { promisify } from 'node:util'
import { isMap } from '../../../model/value.ts'
import { boolean, defineResource, oneOf, text } from '../../../resource/define.ts'
import { type Call, done } from '../../../resource/handlers.ts'
import { type Cloud, cloudOf } from '../client/cloud.ts'
import { type KeyPair, keyPairs } from '../client/collections.ts'
import { marked, markOf, unmarked } from '../shared/marks.ts'
import { FIXED, ifGiven } from '../shared/tables.ts'

/** Made here, since a key that Nova makes has no room for a mark, and newer releases make none. */
async function generate(): Promise<{ publicKey: string; privateKey: string }> {
  const pair = await promisify(generateKeyPair)('rsa', { modulusLength: 3072 })
  const { e = '', n = '' } = pair.publicKey.export({ format: 'jwk' })
  // RFC 4253: each part follows its length, and a zero byte keeps the modulus positive.
  const parts = [
    Buffer.from('ssh-rsa'),
    Buffer.from(e, 'base64url'),
    Buffer.concat([Buffer.of(0), Buffer.from(n, 'base64url')]),
  ]
  const blob = Buffer.concat(parts.flatMap((part) => [Buffer.of(0, 0, part.length >> 8, part.length & 255), part]))
  return {
    publicKey: `ssh-rsa ${blob.toString('base64')}`,
    privateKey: pair.privateKey.export({ type: 'pkcs1', format: 'pem' }).toString(),
  }
}

/** The mark ends the key's comment. The memory holds the whole key, which also identifies an imported one. */
function isOwn(call: Call<unknown>, live: KeyPair | undefined): live is KeyPair {
  return live !== undefined && (live.public_key === call.memory || live.public_key.endsWith(markOf(call)))
}

async function removeOwn(cloud: Cloud, call: Call<unknown>, name: string): Promise<void> {
  if (isOwn(call, await cloud.find(keyPairs, name))) await cloud.remove(keyPairs, name)
}

function taken(cloud: Cloud, name: string): Error {
  return cloud.failure(`Key pair "${name}" already exists`)
}

const attributesOf = (live: KeyPair) => ({ public_key: unmarked(live.public_key), show: { ...live } })

export default defineResource({
  type: 'OS::Nova::KeyPair',
  properties: {
    name: text({ required: true }),
    public_key: text(),
    save_private_key: boolean({ default: false }),
    type: text({ default: 'ssh', check: oneOf('ssh') }),
  },
  attributes: { public_key: FIXED, private_key: { ...FIXED, secret: true }, show: FIXED },
  id: { from: ['name'], predict: (props) => props.name },

  async create(call) {
    const cloud = cloudOf(call)
    const { name, public_key: given, save_private_key } = call.props
    let live = await cloud.find(keyPairs, name)
    if (live && !isOwn(call, live)) throw taken(cloud, name)
    // The private half of a key from an interrupted try is lost.
    if (live && !given) await cloud.remove(keyPairs, name)
    const key = given ? { publicKey: given.trim(), privateKey: '' } : await generate()
    if (!live || !given) live = await cloud.create(keyPairs, { name, public_key: marked(call, key.publicKey) })
    const attributes = { ...attributesOf(live), private_key: save_private_key ? key.privateKey : '' }
    return done({ physicalId: name, attributes, memory: live.public_key })
  },

  async read(call) {
    const live = await cloudOf(call).find(keyPairs, call.physicalId)
    if (!live) return undefined
    const [given, key] = [call.props.public_key, unmarked(live.public_key)?.trim()]
    const props = { name: live.name, public_key: given?.trim() === key ? given : ifGiven(given, key) }
    return { props, attributes: attributesOf(live), memory: live.public_key }
  },

  async find(call) {
    return isOwn(call, await cloudOf(call).find(keyPairs, call.props.name)) ? call.props.name : undefined
  },

  async delete(call) {
    const cloud = cloudOf(call)
    await removeOwn(cloud, call, call.physicalId)
    // Nova keeps key pairs by user, and shows nobody another's.
    const { show } = call.attributes
    const owner = isMap(show) ? show.user_id : undefined
    const isOthers = typeof owner === 'string' && owner !== (await cloud.user())
    return done({
      note: isOthers ? `Key pair "${call.physicalId}" stays: only user ${owner} can delete it` : undefined,
    })
  },

  async release(call) {
    if (call.successor.name === call.physicalId) await removeOwn(cloudOf(call), call, call.physicalId)
    return done()
  },

  async restore(call) {
    const cloud = cloudOf(call)
    const live = await cloud.find(keyPairs, call.physicalId)
    if (!live) await cloud.create(keyPairs, { name: call.physicalId, public_key: call.memory })
    else if (!isOwn(call, live)) throw taken(cloud, call.physicalId)
    return done()
  },
})
