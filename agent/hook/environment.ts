import type { HookSnapshot } from '../../shared/contract/api/schemas/hook.ts';
import { JUJU_VERSION } from '../../shared/contract/version.ts';
import { charmDirectory, type Machine } from '../machine.ts';

/** The variables that Juju gives a hook. Those that do not apply are left out. */
export function jujuEnvironment(
  machine: Machine,
  unit: string,
  run: string,
  hook: HookSnapshot,
): NodeJS.ProcessEnv {
  const relation = hook.relations.find(({ id }) => id === hook.relationId);
  const charm = charmDirectory(machine, unit);
  const storage = hook.storage.find(({ id }) => id === hook.storageId);
  const api = new URL(machine.controller.url);
  return {
    CHARM_DIR: charm,
    JUJU_CHARM_DIR: charm,
    JUJU_CONTEXT_ID: `${unit}-${hook.name}-${run}`,
    JUJU_DISPATCH_PATH: `hooks/${hook.name}`,
    JUJU_HOOK_NAME: hook.name,
    JUJU_UNIT_NAME: unit,
    JUJU_MODEL_NAME: hook.model.name,
    JUJU_MODEL_UUID: hook.model.uuid,
    JUJU_MACHINE_ID: machine.config.machine,
    JUJU_API_ADDRESSES: `${api.hostname}:${api.port || (api.protocol === 'https:' ? 443 : 80)}`,
    JUJU_AGENT_SOCKET_NETWORK: 'unix',
    JUJU_AGENT_SOCKET_ADDRESS: '',
    JUJU_AVAILABILITY_ZONE: '',
    JUJU_SLA: 'unsupported',
    JUJU_METER_STATUS: 'NOT SET',
    JUJU_METER_INFO: '',
    CLOUD_API_VERSION: '',
    JUJU_PRINCIPAL_UNIT: hook.principal ?? '',
    JUJU_VERSION,
    JUJU_RELATION: relation?.endpoint,
    JUJU_RELATION_ID: relation && `${relation.endpoint}:${relation.id}`,
    JUJU_REMOTE_APP: relation?.remoteApplication,
    JUJU_REMOTE_UNIT: relation && (hook.remoteUnit ?? ''),
    JUJU_DEPARTING_UNIT: hook.departingUnit,
    JUJU_STORAGE_ID: hook.storageId,
    JUJU_SECRET_ID: hook.secret?.uri,
    JUJU_SECRET_LABEL: hook.secret && (hook.secret.label ?? ''),
    JUJU_SECRET_REVISION: hook.secret?.revision?.toString(),
    JUJU_STORAGE_KIND: storage?.kind,
    JUJU_STORAGE_LOCATION: storage?.location,
    ...hook.environment,
    DEBIAN_FRONTEND: 'noninteractive',
    APT_LISTCHANGES_FRONTEND: 'none',
  };
}
