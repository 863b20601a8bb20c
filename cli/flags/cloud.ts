import { cloudName, regionName } from '../../shared/contract/names.ts';
import { UsageError } from '../errors.ts';
import { type SshTarget, sshTarget } from '../host/target.ts';
import { valid } from '../input/values.ts';

const CLOUD_AND_REST = /^([^/]*)(?:\/(.*))?$/s;

export function cloudChoice(text: string): { cloud: string; region: string | undefined } {
  const [, cloud = '', region] = CLOUD_AND_REST.exec(text) ?? [];
  return {
    cloud: valid(cloudName)(cloud),
    region: region === undefined ? undefined : valid(regionName)(region),
  };
}

export type Site =
  | { on: 'local' | 'localhost' }
  | { on: 'manual'; target: SshTarget }
  | { on: 'aws'; region: string | undefined };

export function bootstrapCloud(text: string): Site {
  const [, cloud, rest] = CLOUD_AND_REST.exec(text) ?? [];
  if (text === 'local') return { on: 'local' };
  if (/^(localhost|lxd)(\/localhost)?$/.test(text)) return { on: 'localhost' };
  if (cloud === 'aws') return { on: 'aws', region: rest === undefined ? undefined : valid(regionName)(rest) };
  if (cloud !== 'manual') {
    throw new UsageError(
      `${JSON.stringify(text)} is not a valid cloud (use local, localhost, aws[/REGION] or manual/HOST)`,
      'For Kubernetes or a remote LXD, bootstrap one of those and then run "wisp add-k8s" or "wisp add-cloud".',
    );
  }
  if (rest === undefined)
    throw new UsageError('the manual cloud needs a host', 'Write manual/[user@]host[:port].');
  return { on: 'manual', target: sshTarget(rest) };
}
