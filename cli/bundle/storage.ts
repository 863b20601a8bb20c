import type { StorageRequest } from '../../shared/contract/api/routes/application.ts';

/** As a bundle has it, such as `ebs,2,1024M`. */
export function directiveText({ pool, count, sizeMib }: StorageRequest): string {
  return [pool, count, sizeMib && `${sizeMib}M`].filter((field) => field !== undefined).join(',');
}

/** A field that the bundle leaves out fits whatever the application has. */
export function fitsDirective(wanted: StorageRequest, has: StorageRequest): boolean {
  return (['pool', 'count', 'sizeMib'] as const).every((key) => (wanted[key] ?? has[key]) === has[key]);
}
