// The flags that choose a charm and its charm resources.
import { Option } from 'commander';
import { charmResourceName } from '../../shared/contract/api/schemas/charm-resource.ts';
import type { CharmResourceChoices } from '../charm/charm-resources.ts';
import { formatChannel, parseChannel } from '../charmhub/channel.ts';
import { UsageError } from '../errors.ts';
import { valid, wholeNumber } from '../input/values.ts';

export interface ReleaseOptions {
  channel?: string;
  revision?: number;
}

export function channelOption(): Option {
  return new Option('--channel <channel>', 'the channel on Charmhub, as [track/]risk[/branch]').argParser(
    (text) => formatChannel(parseChannel(text)),
  );
}

export function revisionOption(): Option {
  return new Option('--revision <number>', 'the revision on Charmhub').argParser(
    wholeNumber('--revision', 0),
  );
}

export function charmResourceOption(): Option {
  return new Option(
    '--resource <name=file|revision>',
    'a file, or a revision on Charmhub, for a resource; may be repeated',
  ).argParser(addCharmResource);
}

export function addCharmResource(text: string, previous: CharmResourceChoices = {}): CharmResourceChoices {
  const [, key, value = ''] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  if (key === undefined)
    throw new UsageError(`expected NAME=FILE or NAME=REVISION, got ${JSON.stringify(text)}`);
  const name = valid(charmResourceName)(key);
  if (Object.hasOwn(previous, name)) throw new UsageError(`resource "${name}" is given twice`);
  return { ...previous, [name]: /^\d{1,9}$/.test(value) ? Number(value) : value };
}
