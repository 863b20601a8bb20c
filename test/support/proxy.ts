// A real HTTP proxy, which asks for a password.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Running } from './cli.ts';
import { freePorts } from './ports.ts';
import { requireProgram } from './programs.ts';

/** `launcher` has words before the command, such as those that enter a namespace that has the `address`. */
export async function startProxy(directory: string, launcher: string[] = [], address = '127.0.0.1') {
  const [port] = await freePorts(1);
  const config = join(directory, 'tinyproxy.conf');
  writeFileSync(config, `Listen ${address}\nPort ${port}\nLogLevel Info\nBasicAuth site hunter2\n`);
  const [program, ...words] = [...launcher, requireProgram('tinyproxy'), '-d', '-c', config];
  const running = new Running(spawn(program, words));
  await running.untilOutput('Accepting connections');
  return {
    url: `http://site:hunter2@${address}:${port}`,
    /** Each request so far, as `METHOD TARGET`. */
    requests: () => [...running.output.matchAll(/Request \(.*\): (\S+ \S+)/g)].map(([, request]) => request),
    async stop() {
      if (running.child.kill('SIGKILL')) await once(running.child, 'exit');
    },
  };
}
