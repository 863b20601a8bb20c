// Converts records that were stored in format 1 to format 2. Both shapes are frozen, so this file uses no current type.

import type { ItemKey } from './store.ts';

/** Only the fields that format 2 changes, or that it derives others from. */
interface Format1Resource {
  kind: string;
  cloudType: string;
  owner: object;
  goal: 'create' | 'delete' | 'release';
  goalSince: number;
  stalled?: boolean;
  details?: { location: string };
  plan?: object;
  refusals?: number;
  createdAt?: number;
  attachment?: object;
  firewall?: object;
  removal?: object;
  account?: string;
  expectedAt?: string;
  pod?: { application: string; ordinal: number };
  claim?: { application: string; ordinal: number; template: { name: string } };
}

export function fromFormat1({ pk }: ItemKey, value: unknown): unknown {
  return pk.startsWith('resources#') ? convertResource(value as Format1Resource) : value;
}

/** Format 2 gives a resource an explicit `state`, and keeps what only its cloud reads in `payload`. */
function convertResource(old: Format1Resource): object {
  const { goal, goalSince, stalled, plan, refusals = 0, createdAt, attachment, firewall, ...rest } = old;
  const { account, expectedAt, pod, claim, ...kept } = rest;
  const isEc2 = old.cloudType === 'ec2';
  const details =
    old.details && isEc2 && old.kind === 'machine'
      ? { ...old.details, instanceId: old.details.location }
      : old.details;
  const common = {
    ...kept,
    details,
    since: goalSince,
    seat: seatOf(old),
    payload: pod ?? claim ?? expectedAt ?? (account && { account }),
    // Only for EC2 did format 1 show whether the cloud had been asked. Elsewhere, assume that it had.
    requested: !isEc2 || Boolean(plan || refusals || details),
  };
  if (goal !== 'create') {
    const removal = old.removal ?? {
      requests: [],
      target: old.owner,
      since: goalSince,
      user: 'wisp',
      flags: [],
    };
    return { ...common, state: goal === 'delete' ? 'deleting' : 'releasing', removal };
  }
  if (details) return { ...common, state: 'ready', createdAt: createdAt ?? goalSince, attachment, firewall };
  return { ...common, state: stalled ? 'stalled' : 'creating', request: plan, refusals };
}

function seatOf({ pod, claim }: Format1Resource): object | undefined {
  const place = pod ?? claim;
  if (!place) return undefined;
  const { application, ordinal } = place;
  const podName = `${application}-${ordinal}`;
  return { application, ordinal, name: claim ? `${claim.template.name}-${podName}` : podName };
}
