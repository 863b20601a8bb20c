import { WispError } from '../../contract/errors.ts';

export interface ForceFlags {
  force: boolean;
  noWait: boolean;
}

export function checkForceFlags({ force, noWait }: ForceFlags): void {
  if (noWait && !force) throw new WispError('invalid-request', '--no-wait needs --force');
}

/** Writes a request's options as they would be typed. An option that is false or absent was not given. */
export function typedFlags({ force, noWait }: ForceFlags, others: (string | false | undefined)[]): string[] {
  return [force && '--force', noWait && '--no-wait', ...others].filter((flag) => typeof flag === 'string');
}
