import { forgetCounterpart } from '../relation/counterparts.ts';
import type { SecretHook } from '../secret/hooks.ts';
import { storageNameOf } from '../storage/storage.ts';
import { SECOND } from '../text/duration.ts';
import { JUST_JOINED, type Unit } from './unit.ts';

export interface RelationHook {
  kind: 'created' | 'joined' | 'changed' | 'departed' | 'broken';
  relation: number;
  endpoint: string;
  /** Absent in `created` and `broken`, and when it is the application's data that changed. */
  remoteUnit?: string | undefined;
  /** For `changed`: the version of the data that the hook is shown. */
  version?: number;
}

export type Hook =
  | { kind: 'install' | 'upgrade-charm' | 'start' | 'stop' | 'remove' | 'leader-elected' | 'update-status' }
  | { kind: 'leader-settings-changed'; version?: number | undefined }
  | { kind: 'config-changed'; version: number }
  | { kind: 'storage-attached' | 'storage-detaching'; storage: string }
  | SecretHook
  | RelationHook;

export function hookName(hook: Hook): string {
  if ('relation' in hook) return `${hook.endpoint}-relation-${hook.kind}`;
  return 'storage' in hook ? `${storageNameOf(hook.storage)}-${hook.kind}` : hook.kind;
}

/** The name, with the unit or storage that it is about. */
export function describeHook(hook: Hook, quote = ''): string {
  const subject = 'storage' in hook ? hook.storage : 'relation' in hook && hook.remoteUnit;
  return `${quote}${hookName(hook)}${quote}${subject ? ` for ${subject}` : ''}`;
}

/** The hook that the unit is running or is stuck on. */
export function openHook(unit: Unit): Hook | undefined {
  return unit.run?.hook ?? unit.failure?.hook;
}

/** A briefer run is not news: it would make blockers flicker with every retry, and with every neighbour's hook. */
export function isLongRun({ run }: Unit, now: number): boolean {
  return run !== undefined && now - run.startedAt > 5 * SECOND;
}

export function isAboutRelation(hook: Hook | undefined, relation: number): boolean {
  return hook !== undefined && 'relation' in hook && hook.relation === relation;
}

export function isAboutStorage(hook: Hook | undefined, storage: string): boolean {
  return hook !== undefined && 'storage' in hook && hook.storage === storage;
}

const PHASE_AFTER = { install: 'installed', start: 'started', stop: 'stopped', remove: 'removed' } as const;

/** Records that the charm has been told. */
export function markDone(unit: Unit, hook: Hook): void {
  switch (hook.kind) {
    case 'install':
    case 'start':
    case 'stop':
    case 'remove':
      unit.phase = PHASE_AFTER[hook.kind];
      break;
    case 'update-status':
      break;
    case 'leader-elected':
      unit.seenLeader = true;
      break;
    case 'leader-settings-changed':
      unit.seenLeader = false;
      unit.seenLeaderSettings = hook.version;
      break;
    case 'upgrade-charm':
      unit.upgrading = undefined;
      // config-changed always follows.
      unit.seenConfig = 0;
      break;
    case 'config-changed':
      unit.seenConfig = hook.version;
      break;
    case 'storage-attached':
    case 'storage-detaching': {
      const attachment = unit.storage[hook.storage];
      if (attachment) attachment.attached = hook.kind === 'storage-attached';
      break;
    }
    default:
      if ('relation' in hook) markRelationHookDone(unit, hook);
  }
}

function markRelationHookDone(
  unit: Unit,
  { kind, relation, remoteUnit, version = JUST_JOINED }: RelationHook,
): void {
  const progress = unit.relations[relation];
  // A unit enters a relation as `created` starts, so that hook's end changes nothing.
  if (!progress || kind === 'created') return;
  if (kind === 'broken') delete unit.relations[relation];
  else if (remoteUnit === undefined) progress.seenApplication = version;
  else if (kind === 'departed') forgetCounterpart(progress, remoteUnit);
  else progress.seen[remoteUnit] = version;
}
