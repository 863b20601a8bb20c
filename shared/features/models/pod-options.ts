import { WispError } from '../../contract/errors.ts';
import type { Model } from '../../records/entities/model.ts';

export const POD_OPTIONS = {
  'pod-image': {
    type: 'string',
    default: 'node:24-bookworm',
    description: "On Kubernetes, the image of new units' pods. It needs sh and Node 20.19 or later.",
  },
  'workload-storage': {
    type: 'string',
    default: '',
    description:
      "On Kubernetes, the storage class of applications that are deployed from now on. Empty means the cluster's default.",
  },
} as const;

export function checkPodOption(name: string, text: string): void {
  const [pattern, kind] =
    name === 'pod-image'
      ? [/^\w[\w.:/@-]{0,499}$/, 'an image']
      : [/^(?:[a-z0-9][a-z0-9.-]{0,252})?$/, 'a storage class'];
  if (!pattern.test(text))
    throw new WispError('invalid-request', `${JSON.stringify(text)} is not the name of ${kind}`);
}

export function podOption(model: Model, name: keyof typeof POD_OPTIONS): string {
  return String(model.config[name] ?? POD_OPTIONS[name].default);
}
