import * as z from 'zod';
import { LIMITS } from '../../limits.ts';

const port = z.int().min(1).max(65_535);
/** Empty when the range is open for every endpoint. */
const endpoints = z.array(z.string().min(1).max(200)).max(200);

export const openedPort = z.union([
  z
    .object({ protocol: z.enum(['tcp', 'udp']), from: port, to: port, endpoints })
    .refine(({ from, to }) => from <= to, 'a range ends at or after its start'),
  z.object({ protocol: z.literal('icmp'), from: z.literal(-1), to: z.literal(-1), endpoints }),
]);
export type OpenedPort = z.infer<typeof openedPort>;

export const openedPorts = z.array(openedPort).max(LIMITS.portRangesPerUnit);
