import { storageNameOf } from './storage.ts';

export type Hook =
  | { kind: 'install' | 'upgrade-charm' | 'stop' | 'remove' | 'leader-elected' | 'update-status' }
  | { kind: 'start'; boot?: string | undefined }
  | { kind: 'leader-settings-changed'; version?: number | undefined }
  | { kind: 'config-changed'; version: number }
  | { kind: 'storage-attached' | 'storage-detaching'; storage: string }
  | SecretHook
  | RelationHook;

export interface RelationHook {
  kind: 'created' | 'joined' | 'changed' | 'departed' | 'broken';
  relation: number;
  endpoint: string;
  /** Absent in `created` and `broken`, and when it is the application's data that changed. */
  remoteUnit?: string | undefined;
  /** For `changed`: the version of the data that the hook is shown. */
  version?: number;
}

export interface SecretHook {
  kind: 'secret-changed' | 'secret-expired' | 'secret-remove' | 'secret-rotate';
  /** The secret's key. */
  secret: string;
  uri: string;
  label?: string | undefined;
  /** The revision that has expired or is unused. For other kinds, the latest revision when the hook began. */
  revision: number;
}

export function hookName(hook: Hook): string {
  if ('relation' in hook) return `${hook.endpoint}-relation-${hook.kind}`;
  return 'storage' in hook ? `${storageNameOf(hook.storage)}-${hook.kind}` : hook.kind;
}

/** The hook's name, with the remote unit or storage that it is about. */
export function describeHook(hook: Hook, quote = ''): string {
  const about = 'storage' in hook ? hook.storage : 'relation' in hook && hook.remoteUnit;
  return `${quote}${hookName(hook)}${quote}${about ? ` for ${about}` : ''}`;
}

export function isAboutRelation(hook: Hook | undefined, relation: number): boolean {
  return hook !== undefined && 'relation' in hook && hook.relation === relation;
}

export function isAboutStorage(hook: Hook | undefined, storage: string): boolean {
  return hook !== undefined && 'storage' in hook && hook.storage === storage;
}
