import { gzipSync } from 'node:zlib';
import { formatBytes, KIB } from '../../contract/limits.ts';
import { type MachineSpec, ProvisioningError } from '../cloud.ts';
import { draftUserData, refuseLoopbackController, userDataOf } from '../first-boot.ts';

const USER_DATA_BYTES = 16 * KIB;

export function draftForInstance(spec: MachineSpec, endpoint: string | undefined): string {
  // Only a cloud on the controller's own host can reach its loopback.
  if (!endpoint?.startsWith('http:')) refuseLoopbackController(spec);
  const draft = draftUserData(spec);
  const { length } = pack(userDataOf(draft, spec.agent.token));
  if (length <= USER_DATA_BYTES) return draft;
  throw new ProvisioningError(
    `EC2 takes ${formatBytes(USER_DATA_BYTES)} of user data, and this is ${length - USER_DATA_BYTES} bytes more when compressed; shorten the model's authorized-keys, cloudinit-userdata or snap-store-assertions`,
  );
}

export function encodeUserData(draft: string, token: string): string {
  return pack(userDataOf(draft, token)).toString('base64');
}

/** What fits stays as it is, so that a retry repeats an earlier release's request to the byte. cloud-init reads gzip. */
function pack(text: string): Buffer {
  const plain = Buffer.from(text);
  return plain.length <= USER_DATA_BYTES ? plain : gzipSync(plain, { level: 9 });
}
