import { isDeepStrictEqual } from 'node:util';
import type { ApplicationConfigReport } from '../../contract/api/routes/application.ts';
import type { ConfigValues } from '../../contract/api/schemas/charm.ts';
import { changeConfig, effectiveConfig } from '../../contract/charm/config.ts';
import { own } from '../../contract/lists.ts';
import type { Change } from '../../kernel/change.ts';
import {
  applications,
  configs,
  readDescription,
  requireApplication,
} from '../../records/entities/application.ts';
import type { Model } from '../../records/entities/model.ts';

/** Returns whether the effective config changed. Only then does config-changed run. */
export async function setConfig(
  change: Change,
  model: Model,
  name: string,
  { set, reset }: { set: ConfigValues; reset: string[] },
): Promise<boolean> {
  const key = configs.key(model.uuid, name);
  // A dying application may still be configured: that can be what lets a failing teardown hook pass.
  const [application, { options }, current = {}] = await Promise.all([
    requireApplication(change, model, name),
    readDescription(change, model, name),
    change.get(key),
  ]);
  const values = changeConfig(options, current, set, reset);
  const changed = !isDeepStrictEqual(effectiveConfig(options, current), effectiveConfig(options, values));
  if (changed) application.configVersion++;
  change.put(key, values);
  change.put(applications.key(model.uuid, name), application);
  return changed;
}

export async function reportConfig(
  change: Change,
  model: Model,
  name: string,
): Promise<ApplicationConfigReport> {
  const [description, { trust = false }, values = {}] = await Promise.all([
    readDescription(change, model, name),
    requireApplication(change, model, name),
    change.get(configs.key(model.uuid, name)),
  ]);
  const settings = Object.entries(description.options).map(([option, declared]) => {
    const set = own(values, option);
    const fallback = declared.default === undefined ? 'unset' : 'default';
    return [
      option,
      { ...declared, value: set ?? declared.default, source: set === undefined ? fallback : 'user' },
    ];
  });
  return {
    application: name,
    'application-config': { trust: { type: 'bool', value: trust } },
    charm: description.name,
    settings: Object.fromEntries(settings),
  };
}
