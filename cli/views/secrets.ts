import { createHash } from 'node:crypto';
import type { SecretContent } from '../../shared/contract/api/schemas/secret.ts';
import type { SecretInfo } from '../../shared/contract/api/schemas/secret-report.ts';
import { compareNames } from '../../shared/contract/text/order.ts';
import { accessOf, toTheSecond } from '../../shared/contract/values/secret-report.ts';
import type { DataFormat } from '../output/format.ts';
import { table } from '../output/table.ts';

export function ownerName({ owner }: SecretInfo): string {
  return owner.kind === 'model' ? '<model>' : owner.name;
}

/** Juju's fields. With `modelUuid` it says who has access. */
export function secretReport(
  secret: SecretInfo,
  { revisions, modelUuid }: { revisions: boolean | undefined; modelUuid?: string },
): object {
  const latest = secret.revisions.at(-1);
  const ofUser = secret.owner.kind === 'model';
  return {
    revision: latest?.revision,
    expires: toTheSecond(latest?.expiresAt),
    rotation: ofUser ? undefined : secret.rotate,
    rotates: toTheSecond(secret.rotatesAt),
    owner: ownerName(secret),
    description: secret.description,
    [ofUser ? 'name' : 'label']: secret.label,
    'auto-prune': secret.autoPrune || undefined,
    created: toTheSecond(secret.createdAt),
    updated: toTheSecond(secret.updatedAt),
    revisions: revisions
      ? secret.revisions.map(({ revision, createdAt, expiresAt }) => ({
          revision,
          backend: 'internal',
          created: toTheSecond(createdAt),
          updated: toTheSecond(createdAt),
          expires: toTheSecond(expiresAt),
        }))
      : undefined,
    access: modelUuid && accessOf(secret.grants, modelUuid),
  };
}

/** Juju's JSON has the content under `Data`, and its YAML does not. The checksum is never stored. */
export async function revealed(content: SecretContent, format: DataFormat): Promise<object> {
  const { contentAsText, decodeContent } = await import('../../shared/contract/values/secret-content.ts');
  const values = decodeContent(content);
  const checksum = createHash('sha256')
    .update(JSON.stringify(content, Object.keys(values)))
    .digest('hex');
  return { checksum, content: format === 'json' ? { Data: contentAsText(content) } : values };
}

export function secretTable(secrets: SecretInfo[], allRevisions = false): string[] {
  const rows = secrets
    .toSorted((left, right) => compareNames(ownerName(left), ownerName(right)))
    .map((secret) => [
      secret.id,
      (secret.owner.kind === 'model' && secret.label) || '-',
      ownerName(secret),
      secret.rotate,
      secret.revisions
        .slice(allRevisions ? 0 : -1)
        .map(({ revision }) => revision)
        .join(','),
      toTheSecond(secret.updatedAt),
    ]);
  return table(['ID', 'Name', 'Owner', 'Rotation', 'Revision', 'Last updated'], rows);
}
