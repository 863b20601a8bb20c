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

const JUJU_ROOT = '/var/lib/juju';

/** Where Juju keeps what charms look for, and so where an agent with a machine of its own does. */
export const JUJU = {
  root: JUJU_ROOT,
  agents: `${JUJU_ROOT}/agents`,
  tools: `${JUJU_ROOT}/tools`,
  /** Charms that are older than Juju 3 call the second. */
  commands: ['/usr/bin/juju-exec', '/usr/bin/juju-run'],
  /** Marks a directory within `agents` or `tools` as Wisp's, and holds the directory of its machine. */
  ownerFile: '.wisp-machine',
} as const;

export function machineDirectory(id: string): string {
  if (!/^\w[\w-]*$/.test(id)) throw new Error(`${JSON.stringify(id)} cannot name a machine's directory`);
  return `${HOST.machines}/${id}`;
}
