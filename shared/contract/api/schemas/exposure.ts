import * as z from 'zod';

const [ipv4, ipv6] = [z.cidrv4(), z.cidrv6()];

/** A CIDR in canonical form. Clouds report that form, so a rule in any other spelling would never match theirs. */
export const cidr = z.string().transform((text, context) => {
  const refuse = (why: string): never => {
    context.addIssue(`${JSON.stringify(text)} is not a valid CIDR (${why})`);
    return z.NEVER;
  };
  const isV4 = ipv4.safeParse(text).success;
  if (!isV4 && !ipv6.safeParse(text).success) return refuse('use one such as 10.0.0.0/24, or 10.0.0.7/32');
  const [written = '', length] = text.split('/');
  const address = isV4 ? written : new URL(`http://[${written}]`).hostname.slice(1, -1);
  if (bitsOf(address).includes('1', Number(length)))
    return refuse(`it has bits set after the first ${length}`);
  return `${address}/${length}`;
});

export const ANYWHERE = ['0.0.0.0/0', '::/0'];

/** Where a relation's traffic to another model comes from, as the other side sees it. */
export const egressSubnets = z.array(cidr).min(1).max(20);

function bitsOf(address: string): string {
  const [separator, radix, width] = address.includes(':') ? [':', 16, 16] : ['.', 10, 8];
  const [head = '', tail = ''] = address.split('::').map((half) =>
    half
      .split(separator)
      .filter(Boolean)
      .map((group) => Number.parseInt(group, radix).toString(2).padStart(width, '0'))
      .join(''),
  );
  return head + tail.padStart(128 - head.length, '0');
}

/** Juju's shape. The key is an endpoint, or `""` for each endpoint that has no entry of its own. */
export const exposedEndpoints = z.record(z.string(), z.object({ 'expose-to-cidrs': z.array(z.string()) }));
export type ExposedEndpoints = z.infer<typeof exposedEndpoints>;
