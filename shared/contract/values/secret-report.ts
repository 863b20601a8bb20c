import type { SecretInfo } from '../api/schemas/secret-report.ts';

// Parts of what Juju prints of a secret, which the CLI and the hook tools share.

export function toTheSecond(time: string | undefined): string | undefined {
  return time?.replace(/\.\d+Z$/, 'Z');
}

/** Absent when there are no grants. */
export function accessOf(grants: SecretInfo['grants'], modelUuid: string): object[] | undefined {
  if (grants.length === 0) return undefined;
  return grants.map(({ application, unit, relation }) => ({
    target: unit ? `unit-${unit.replace('/', '-')}` : `application-${application}`,
    scope: relation
      ? `relation-${relation.name.replaceAll(':', '.').replace(' ', '#')}`
      : `model-${modelUuid}`,
    role: 'view',
  }));
}
