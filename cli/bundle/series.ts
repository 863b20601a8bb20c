import { WispError } from '../../shared/contract/errors.ts';
import { own } from '../../shared/contract/lists.ts';

/** Bundles from before Juju 3.1 name a release, where later ones give a base. */
const BASES: Record<string, string> = {
  trusty: 'ubuntu@14.04',
  xenial: 'ubuntu@16.04',
  bionic: 'ubuntu@18.04',
  focal: 'ubuntu@20.04',
  groovy: 'ubuntu@20.10',
  hirsute: 'ubuntu@21.04',
  impish: 'ubuntu@21.10',
  jammy: 'ubuntu@22.04',
  kinetic: 'ubuntu@22.10',
  lunar: 'ubuntu@23.04',
  mantic: 'ubuntu@23.10',
  noble: 'ubuntu@24.04',
  oracular: 'ubuntu@24.10',
  plucky: 'ubuntu@25.04',
  questing: 'ubuntu@25.10',
  resolute: 'ubuntu@26.04',
  centos7: 'centos@7',
};

export function baseOfSeries(series: string): string {
  const base = own(BASES, series);
  if (base) return base;
  const hint = 'Give a base in its place, such as ubuntu@24.04.';
  throw new WispError('invalid-request', `the series ${JSON.stringify(series)} is not known`, hint);
}
