import type { StorageKind } from '../../contract/api/schemas/storage.ts';
import { WispError } from '../../contract/errors.ts';
import { poolName } from '../../contract/names.ts';
import type { Model } from '../../records/entities/model.ts';
import type { ModelOption, ModelOptions } from './option.ts';

export const STORAGE_OPTIONS: ModelOptions = {
  [sourceOption('block')]: defaultSource('block'),
  [sourceOption('filesystem')]: defaultSource('filesystem'),
};

export function sourceOption(kind: StorageKind): string {
  return `storage-default-${kind}-source`;
}

export function defaultPoolName(model: Model, kind: StorageKind): string | undefined {
  return String(model.config[sourceOption(kind)] ?? '') || undefined;
}

function defaultSource(kind: StorageKind): ModelOption {
  return {
    type: 'string',
    default: '',
    description: `The pool of ${kind} storage that names none. Empty means the cloud's own.`,
    check(text) {
      const fault = text && poolName.safeParse(text).error?.issues[0]?.message;
      if (fault) throw new WispError('invalid-request', fault);
    },
  };
}
