import { execFileSync } from 'node:child_process';
import { mkdirSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { halt } from '../fixtures/archive.ts';
import { eventually, makeScratch, TestController } from './cli.ts';
import { requireProgram } from './programs.ts';

const run = (program, ...args) => execFileSync(requireProgram(program), args, { stdio: 'pipe' });

/** A controller whose WISP_HOME is an ext4 file system of its own, on a loop device. */
export class ControllerOnDisk extends TestController {
  readonly #image = join(this.scratch, 'disk.img');

  static async start(mebibytes, options = {}) {
    const controller = new ControllerOnDisk(await makeScratch());
    writeFileSync(controller.#image, '');
    truncateSync(controller.#image, mebibytes * 2 ** 20);
    run('mkfs.ext4', '-q', '-b', '4096', '-E', 'lazy_itable_init=0,lazy_journal_init=0', controller.#image);
    mkdirSync(controller.home);
    controller.#mount();
    await controller.bootstrap(options).catch(async (error) => {
      await controller.stop();
      throw error;
    });
    return controller;
  }

  /** Ends every process, and loses all that the kernel had not yet sent to the disk. */
  async cutPower() {
    await halt(this.home);
    const copy = `${this.#image}.cut`;
    run('cp', '--sparse=always', this.#image, copy);
    await this.#unmount();
    renameSync(copy, this.#image);
    this.#mount();
  }

  /** Takes every free block, until `makeRoom`. */
  fill() {
    // Room that was promised to a write and not needed comes back with a sync.
    for (const size of ['1M', '4k', '4k']) {
      run('sh', '-c', `dd if=/dev/zero bs=${size} >>"$0/filler"; sync -f "$0"`, this.home);
    }
  }

  makeRoom() {
    rmSync(join(this.home, 'filler'));
    run('sync', '-f', this.home);
  }

  override async stop() {
    await halt(this.home);
    await this.#unmount();
    await super.stop();
  }

  /** The kernel's own commits are put off, so that only what Wisp syncs survives a cut. */
  #mount() {
    run('mount', '-o', 'loop,commit=3600,noauto_da_alloc', this.#image, this.home);
  }

  #unmount() {
    return eventually(async () => {
      await halt(this.home);
      run('umount', this.home);
    });
  }
}
