// A real HTTP proxy on loopback, which asks for a password.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Running } from './cli.ts';
import { freePorts } from './ports.ts';
import { requireProgram } from './programs.ts';

/** `launcher` has words before the command, such as those that enter a namespace. */
export async function startProxy(directory: string, launcher: string[] = []) {
  const [port] = await freePorts(1);
  const config = join(directory, 'tinyproxy.conf');
  writeFileSync(config, `Listen 127.0.0.1\nPort ${port}\nLogLevel Info\nBasicAuth site hunter2\n`);
  const [program, ...words] = [...launcher, requireProgram('tinyproxy'), '-d', '-c', config];
  const running = new Running(spawn(program, words));
  await running.untilOutput('Accepting connections');
  return {
    url: `http://site:hunter2@127.0.0.1:${port}`,
    /** Each request so far, as `METHOD TARGET`. */
    requests: () => [...running.output.matchAll(/Request \(.*\): (\S+ \S+)/g)].map(([, request]) => request),
    async stop() {
      if (running.child.kill('SIGKILL')) await once(running.child, 'exit');
    },
  };
}
