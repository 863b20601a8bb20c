import {
  createCipheriv,
  createDecipheriv,
  createHmac,
  createPrivateKey,
  hkdfSync,
  type KeyObject,
  randomBytes,
} from 'node:crypto';

// Each use of the stack's one secret gets a key of its own.

const CIPHER = 'aes-256-gcm';
/** What PKCS #8 puts before the 32 bytes of an Ed25519 key (RFC 8410). */
const ED25519_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex');

export interface Sealed {
  iv: string;
  data: string;
  tag: string;
}

function derive(secret: string, purpose: string): Buffer {
  return Buffer.from(hkdfSync('sha256', secret, 'wisp', purpose, 32));
}

export function identityKey(secret: string): KeyObject {
  const key = Buffer.concat([ED25519_PREFIX, derive(secret, 'identity')]);
  return createPrivateKey({ key, format: 'der', type: 'pkcs8' });
}

/** A plain hash of a request would let whoever reads the table test guesses at a password in it. */
export function keyedDigest(secret: string, text: string): string {
  return createHmac('sha256', derive(secret, 'digest')).update(text).digest('hex');
}

/** Encrypts text. `owner` names the record that stores the result, so that a copy in another record cannot be decrypted. */
export function seal(secret: string, owner: string, text: string): Sealed {
  const iv = randomBytes(12);
  const cipher = createCipheriv(CIPHER, derive(secret, 'encryption'), iv).setAAD(Buffer.from(owner));
  const data = Buffer.concat([cipher.update(text), cipher.final()]);
  return {
    iv: iv.toString('base64'),
    data: data.toString('base64'),
    tag: cipher.getAuthTag().toString('base64'),
  };
}

export function unseal(secret: string, owner: string, { iv, data, tag }: Sealed): string {
  const decipher = createDecipheriv(CIPHER, derive(secret, 'encryption'), Buffer.from(iv, 'base64'), {
    authTagLength: 16,
  });
  decipher.setAAD(Buffer.from(owner)).setAuthTag(Buffer.from(tag, 'base64'));
  return Buffer.concat([decipher.update(data, 'base64'), decipher.final()]).toString();
}
