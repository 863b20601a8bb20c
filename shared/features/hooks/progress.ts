import type { Hook, RelationHook } from '../../records/entities/hook.ts';
import { JUST_JOINED, type Unit } from '../../records/entities/unit.ts';
import { forgetCounterpart, recordCounterpart } from '../relations/counterparts/index.ts';

const PHASE_AFTER = { install: 'installed', stop: 'stopped', remove: 'removed' } as const;

/** Advances the unit's record past a hook that has succeeded or been skipped. */
export function recordHookDone(unit: Unit, hook: Hook): void {
  switch (hook.kind) {
    case 'install':
    case 'stop':
    case 'remove':
      unit.phase = PHASE_AFTER[hook.kind];
      break;
    case 'start':
      unit.phase = 'started';
      unit.startedInBoot = hook.boot;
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
      unit.moved = undefined;
      break;
    case 'storage-attached':
    case 'storage-detaching': {
      const attachment = unit.storage[hook.storage];
      if (attachment) attachment.attached = hook.kind === 'storage-attached';
      break;
    }
    default:
      if ('relation' in hook) recordRelationHookDone(unit, hook);
  }
}

function recordRelationHookDone(
  unit: Unit,
  { kind, relation, remoteUnit, version = JUST_JOINED }: RelationHook,
): void {
  const progress = unit.relations[relation];
  // A unit enters a relation as `created` starts, so that hook's end changes nothing.
  if (!progress || kind === 'created') return;
  if (kind === 'broken') delete unit.relations[relation];
  else if (remoteUnit === undefined) progress.seenApplication = version;
  else if (kind === 'departed') forgetCounterpart(progress, remoteUnit);
  else recordCounterpart(progress, remoteUnit, version);
}
