import { cp, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { hostPid } from '../../../infra/local/control.ts';
import { bundleFunction } from '../../../scripts/build/function.ts';
import { type Arguments, makeScratch, ROOT, type RunOptions, TestController } from '../../support/cli.ts';
import { CALL_LOG_VARIABLE } from '../../support/iam.ts';

const live = new Set<BenchController>();

// A controller is in a session of its own, so Ctrl-C would leave it running.
for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, async () => {
    await Promise.allSettled([...live].map((controller) => controller.stop()));
    process.exit(1);
  });
}

/** A local controller as a user has it: without the tests' log of AWS calls. */
export class BenchController extends TestController {
  static async create(): Promise<BenchController> {
    const controller = new BenchController(await makeScratch());
    live.add(controller);
    return controller;
  }

  override async stop(): Promise<void> {
    if (live.delete(this)) return super.stop();
    // Ctrl-C came first, and ends the process when it has cleaned up.
    await new Promise(() => {});
  }

  override start(command: Arguments, options: RunOptions = {}) {
    return super.start(command, { ...options, env: { [CALL_LOG_VARIABLE]: '', ...options.env } });
  }

  pid(): Promise<number> {
    return hostPid(this.dataDirectory);
  }

  /** Before `bootstrap`: runs a copy of the build whose worker has instant-cloud.ts for its local cloud. */
  async useInstantCloud(): Promise<void> {
    const copy = join(this.scratch, 'package');
    for (const name of ['dist', 'package.json'])
      await cp(join(ROOT, name), join(copy, name), { recursive: true });
    await symlink(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
    const path = fileURLToPath(new URL('instant-cloud.ts', import.meta.url));
    const swap = (bundler) => bundler.onResolve({ filter: /local-cloud\.ts$/ }, () => ({ path }));
    await bundleFunction('test/bench/support/worker.ts', join(copy, 'dist/functions/worker'), [
      { name: 'cloud', setup: swap },
    ]);
    this.program = join(copy, 'dist/wisp.js');
  }
}
