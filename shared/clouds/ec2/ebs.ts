// The attributes of an `ebs` pool, by Juju's names, and what they ask of EC2.

import * as z from 'zod';
import type { PoolAttributes } from '../../contract/api/schemas/storage.ts';
import { WispError } from '../../contract/errors.ts';
import { own } from '../../contract/lists.ts';
import { parseAttributes, type StorageProvider } from '../storage.ts';

export const VOLUME_TYPES = ['gp3', 'gp2', 'io1', 'io2', 'st1', 'sc1', 'standard'] as const;
type VolumeType = (typeof VOLUME_TYPES)[number];

const ALIASES: Record<string, VolumeType> = {
  ssd: 'gp2',
  'provisioned-iops': 'io1',
  'optimized-hdd': 'st1',
  'cold-storage': 'sc1',
  magnetic: 'standard',
};

/** Juju reads `iops` as a rate for each GiB, of at most 30. EC2 takes no total below 100, so the two cannot be confused. */
const MOST_IOPS_PER_GIB = 30;
const LEAST_IOPS = 100;
const LEAST_GP3_IOPS = 3000;

const ebsAttributes = z.object({
  'volume-type': z
    .string()
    .transform((name) => own(ALIASES, name) ?? name)
    .pipe(z.enum(VOLUME_TYPES, `must be one of ${[...VOLUME_TYPES, ...Object.keys(ALIASES)].join(', ')}`))
    .default('gp3'),
  iops: z
    .string()
    .regex(/^[1-9]\d{0,5}$/, 'must be a whole number, from 1 to 999999')
    .transform(Number)
    .refine(
      (iops) => iops <= MOST_IOPS_PER_GIB || iops >= LEAST_IOPS,
      `must be at most ${MOST_IOPS_PER_GIB}, for each GiB, or at least ${LEAST_IOPS}, in all`,
    )
    .optional(),
  throughput: z
    .string()
    .regex(/^[1-9]\d{0,3}([MG](i?B)?)?$/, 'must be a rate for each second, such as 250M')
    .transform((rate) => Number.parseInt(rate, 10) * (rate.includes('G') ? 1024 : 1))
    .optional(),
  encrypted: z.stringbool('must be true or false').default(true),
  'kms-key-id': z
    .string()
    .regex(/^[\w:/-]+$/, 'must be the id, alias or ARN of a KMS key')
    .optional(),
});

export const EBS: StorageProvider = {
  name: 'ebs',
  kinds: ['filesystem', 'block'],
  checkAttributes: (attributes) => void ebsOptions(attributes, 1),
  pools: { 'ebs-ssd': { 'volume-type': 'ssd' } },
};

interface EbsOptions {
  type: VolumeType;
  iops: number | undefined;
  throughputMib: number | undefined;
  encrypted: boolean;
  kmsKey: string | undefined;
}

export function ebsOptions(attributes: PoolAttributes, sizeGib: number): EbsOptions {
  const parsed = parseAttributes(ebsAttributes, attributes);
  const { 'volume-type': type, iops, throughput, encrypted, 'kms-key-id': kmsKey } = parsed;
  const refuse = (cause: string): never => {
    throw new WispError('invalid-request', cause);
  };
  const needsIops = type === 'io1' || type === 'io2';
  if (needsIops && !iops) refuse(`volume type ${type} needs the attribute "iops"`);
  if (iops && !needsIops && type !== 'gp3') refuse(`volume type ${type} takes no attribute "iops"`);
  if (throughput && type !== 'gp3') refuse(`volume type ${type} takes no attribute "throughput"`);
  if (kmsKey && !encrypted) refuse('a volume that is not encrypted takes no attribute "kms-key-id"');
  return { type, iops: iops && totalIops(type, iops, sizeGib), throughputMib: throughput, encrypted, kmsKey };
}

function totalIops(type: VolumeType, iops: number, sizeGib: number): number {
  if (iops > MOST_IOPS_PER_GIB) return iops;
  return Math.max(iops * sizeGib, type === 'gp3' ? LEAST_GP3_IOPS : LEAST_IOPS);
}
