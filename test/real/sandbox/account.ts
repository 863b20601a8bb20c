// A controller of one of the host's users. Its commands see a private /opt, which holds the user's home with a Node in it,
// a service's directory that the user owns, and a directory of root's alone. The real root file system is read-only to them,
// since the tests do to a sandbox what would wreck a host.

import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { WispClient } from '../../../shared/contract/api/client.ts';
import { makeScratch, ROOT, TestController } from '../../support/cli.ts';
import { freePorts } from '../../support/ports.ts';

export const ACCOUNTS = [
  { name: 'root', id: 0 },
  { name: 'an ordinary user', id: 1500 },
];
export const HOME = '/opt/site/alice';
export const NODE = `${HOME}/bin/node`;

class Account extends TestController {
  async moveController() {
    const [port] = await freePorts(1);
    await this.ok(`stop-controller ${this.name}`);
    cpSync(join(this.scratch, NODE), join(this.scratch, `${NODE}-next`));
    this.launcher = this.launcher.map((word) => word.replace(NODE, `${NODE}-next`));
    await this.ok(`start-controller ${this.name} --port ${port}`);
    const [{ apiUrl, token }] = await this.records();
    this.client = new WispClient({ url: apiUrl, token });
  }
}

/** It starts with `isolation=none`. */
export async function startAccount(id: number) {
  if (process.getuid() !== 0) throw new Error('These tests change users. Run them as root, in a container.');
  const wisp = new Account(await makeScratch());
  const at = (path) => join(wisp.scratch, path);
  const files = {
    [`${HOME}/diary`]: 'dear diary\n',
    '/opt/service/config': "the host's\n",
    '/opt/vault/key': '',
  };
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(at(path)), { recursive: true });
    writeFileSync(at(path), content);
  }
  mkdirSync(at('tmp'));
  cpSync(process.execPath, at(NODE));
  // The checkout may be where only root can read it.
  for (const name of ['dist', 'package.json'])
    cpSync(join(ROOT, name), at(`wisp/${name}`), { recursive: true });
  execFileSync('chown', ['-R', `${id}:${id}`, wisp.scratch]);
  chmodSync(at('/opt/vault'), 0o700);

  // Homes are often mounted with these flags, which a user namespace then may not drop.
  const opt = `mount --bind -o nosuid,nodev ${at('/opt')} /opt`;
  const mount = `${opt} && mount --bind ${wisp.scratch} ${wisp.scratch} && mount -o remount,bind,ro /`;
  const user = `setpriv --reuid=${id} --regid=${id} --clear-groups`;
  wisp.launcher = [
    'unshare',
    '--mount',
    'sh',
    '-c',
    `${mount} && cd / && shift && exec ${user} ${NODE} "$@"`,
    'sh',
  ];
  wisp.program = at('wisp/dist/wisp.js');
  wisp.environment = { HOME, TMPDIR: at('tmp') };
  await wisp.bootstrap({ config: { isolation: 'none' } });
  return wisp;
}
