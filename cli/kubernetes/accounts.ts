import type { WispClient } from '../../shared/contract/api/client.ts';
import { readAll } from '../../shared/contract/api/paging.ts';
import { CLOUD_SETTINGS } from '../../shared/contract/kubernetes/labels.ts';

/** A service account that `add-k8s` made. The ClusterRole of the same name owns it, so deleting that deletes both. */
export interface ClusterAccount {
  cloud: string;
  name: string;
}

export async function clusterAccounts(client: WispClient, signal?: AbortSignal): Promise<ClusterAccount[]> {
  const clouds = await readAll((cursor) => client.call('listClouds', { cursor }, signal));
  return clouds.flatMap(({ name: cloud, settings }) => {
    const name = settings?.[CLOUD_SETTINGS.role];
    return name ? [{ cloud, name }] : [];
  });
}

export function describeAccount({ cloud, name }: ClusterAccount): string {
  return `service account ${name} in the cluster of cloud "${cloud}"`;
}

export function accountStays(account: ClusterAccount): string {
  return `${describeAccount(account)} stays; run "kubectl delete clusterrole ${account.name}"`;
}
