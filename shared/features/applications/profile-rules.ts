// What a charm's lxd-profile.yaml may ask for. It matters only on a cloud that applies it.

import { can } from '../../clouds/registry.ts';
import type { CharmDescription, LxdProfile } from '../../contract/api/schemas/charm.ts';
import { WispError } from '../../contract/errors.ts';
import { listed, quote } from '../../contract/text/words.ts';
import type { Model } from '../../records/entities/model.ts';

const FORCED_KEYS = /^(boot|limits|migration)/;
const UNFORCED_DEVICES = ['unix-char', 'unix-block', 'gpu', 'usb'];

/** Keys that act only inside the instance, or only on its share of the host. Any other may reach the host itself. */
const CONFINED_KEYS =
  /^((boot|cloud-init|migration|user)\.[\w.-]+|limits\.(?!kernel)[\w.]+|security\.nesting)$/;
/**
 * LXC's hooks on the host get a container's variables too, so only those that load no code are harmless. LXD copies
 * them into a file, where a line break would start a setting.
 */
const VARIABLE = /^environment\.((https?|ftp|no)_proxy|LANG|LC_[A-Z]+|TZ)=\P{Cc}*$/iu;

/** Juju's own rule. */
function refuseUnforcedProfile(model: Model, { lxdProfile }: CharmDescription): void {
  if (!lxdProfile || !can(model, 'profiles')) return;
  const parts = partsOf(lxdProfile, {
    key: (key) => FORCED_KEYS.test(key),
    device: (type) => !UNFORCED_DEVICES.includes(type),
  });
  if (parts.length === 0) return;
  throw new WispError(
    'refused',
    `the charm's lxd-profile.yaml sets ${listed(parts)}`,
    'Add --force to allow that.',
  );
}

export function refuseUntrustedProfile(model: Model, { lxdProfile }: CharmDescription, hint: string): void {
  if (!lxdProfile || !can(model, 'profiles')) return;
  const parts = partsOf(lxdProfile, {
    key: (key, value) => !CONFINED_KEYS.test(key) && !VARIABLE.test(`${key}=${value}`),
    device: () => true,
  });
  if (parts.length === 0) return;
  const cause = `the charm's lxd-profile.yaml sets ${listed(parts)}, which can give it LXD's host, so it needs trust`;
  throw new WispError('refused', cause, hint);
}

/** For a charm that an application is about to take. */
export function checkProfile(
  model: Model,
  charm: CharmDescription,
  { force, trust }: { force?: boolean | undefined; trust?: boolean | undefined },
): void {
  if (!force) refuseUnforcedProfile(model, charm);
  if (!trust)
    refuseUntrustedProfile(model, charm, 'A controller admin can grant that, with --trust or "wisp trust".');
}

function partsOf(
  { config, devices }: LxdProfile,
  matches: { key(key: string, value: string): boolean; device(type: string): boolean },
): string[] {
  return [
    ...Object.entries(config).flatMap(([key, value]) => (matches.key(key, value) ? quote(key) : [])),
    ...Object.entries(devices).flatMap(([name, { type = '' }]) =>
      matches.device(type) ? `device ${quote(name)}` : [],
    ),
  ];
}
