import { formatBytes } from '../../contract/limits.ts';
import { type MachineSpec, ProvisioningError } from '../cloud.ts';
import { draftUserData, userDataOf } from '../first-boot.ts';

const USER_DATA_BYTES = 16 * 1024;

export function draftForInstance(spec: MachineSpec, endpoint: string | undefined): string {
  // A controller serves plain HTTP only on loopback, which only a cloud on the controller's own host can reach.
  if (spec.agent.apiUrl.startsWith('http:') && !endpoint?.startsWith('http:')) {
    throw new ProvisioningError(
      'an instance could not reach this controller, which listens only on loopback; start it with --listen ADDRESS',
    );
  }
  const draft = draftUserData(spec);
  if (Buffer.byteLength(draft) <= USER_DATA_BYTES) return draft;
  throw new ProvisioningError(
    `EC2 takes ${formatBytes(USER_DATA_BYTES)} of user data, and the model's SSH keys do not fit; remove some`,
  );
}

export function encodeUserData(draft: string, token: string): string {
  return Buffer.from(userDataOf(draft, token)).toString('base64');
}
