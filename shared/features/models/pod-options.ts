import type { Model } from '../../records/entities/model.ts';
import { type ModelOptions, matching } from './option.ts';

export const POD_OPTIONS = {
  'pod-image': {
    type: 'string',
    default: 'node:24-bookworm',
    description: "On Kubernetes, the image of new units' pods. It needs sh and Node 20.19 or later.",
    check: matching(/^\w[\w.:/@-]{0,499}$/, 'the name of an image'),
  },
  'workload-storage': {
    type: 'string',
    default: '',
    description:
      "On Kubernetes, the storage class of applications that are deployed from now on. Empty means the cluster's default.",
    check: matching(/^(?:[a-z0-9][a-z0-9.-]{0,252})?$/, 'the name of a storage class'),
  },
} as const satisfies ModelOptions;

export function podOption(model: Model, name: keyof typeof POD_OPTIONS): string {
  return String(model.config[name] ?? POD_OPTIONS[name].default);
}
