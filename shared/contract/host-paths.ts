const ROOT = '/var/lib/wisp';
const SERVICE = 'wisp-agent.service';

/** Where an installed agent lives on its host. */
export const HOST = {
  root: ROOT,
  /** Creating this file claims the host. Its first line is the machine's directory, and its second says whose that is. */
  owner: `${ROOT}/owner`,
  /** Holds a directory for each enrolment, so that a new one never finds an earlier one's files. */
  machines: `${ROOT}/machines`,
  storage: `${ROOT}/storage`,
  service: SERVICE,
  serviceFile: `/etc/systemd/system/${SERVICE}`,
  /** Exists only while systemd runs the host, as sd_booted(3) says. */
  systemd: '/run/systemd/system',
} as const;

export function machineDirectory(id: string): string {
  if (!/^\w[\w-]*$/.test(id)) throw new Error(`${JSON.stringify(id)} cannot name a machine's directory`);
  return `${HOST.machines}/${id}`;
}
