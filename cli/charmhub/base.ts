const PREFERRED_BASE = 'ubuntu@24.04';

/** A base's channel may carry a risk, as in `22.04/stable`, which makes no difference. */
export function formatBase({ name, channel }: { name: string; channel: string }): string {
  return `${name.toLowerCase()}@${channel.split('/')[0]}`;
}

export function splitBase(base: string): { name: string; channel: string } {
  const [name = '', channel = ''] = base.split('@');
  return { name, channel };
}

export function preferredBase(bases: string[]): string | undefined {
  return bases.includes(PREFERRED_BASE) ? PREFERRED_BASE : bases[0];
}
