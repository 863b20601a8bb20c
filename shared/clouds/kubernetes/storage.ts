import * as z from 'zod';
import { parseAttributes, type StorageProvider } from '../storage.ts';

const claimAttributes = z.object({
  'storage-class': z
    .string()
    .regex(/^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/, 'must be the name of a storage class')
    .optional(),
});

export const CLAIMS: StorageProvider = {
  name: 'kubernetes',
  kinds: ['filesystem'],
  checkAttributes: (attributes) => void parseAttributes(claimAttributes, attributes),
  pools: {},
};
