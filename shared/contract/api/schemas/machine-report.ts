import * as z from 'zod';
import { LIMITS } from '../../limits.ts';

const deviceAddress = z.object({ device: z.string().max(100), address: z.union([z.ipv4(), z.ipv6()]) });
export type DeviceAddress = z.infer<typeof deviceAddress>;

/** What an agent sees of its machine. */
export const machineReport = z.strictObject({
  /** Stays the same until the machine restarts. */
  boot: z.string().min(1).max(100),
  /** Without loopback and link-local addresses. */
  addresses: z.array(deviceAddress).max(LIMITS.addressesPerMachine),
});
export type MachineReport = z.infer<typeof machineReport>;
