// Runs a function's bundle in this process, with its own environment and output.

import childProcess from 'node:child_process';
import { Console } from 'node:console';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { Writable } from 'node:stream';
import { compileFunction } from 'node:vm';
import type { Context } from 'aws-lambda';
import { spawnWithoutHostFiles } from './spawn.ts';

export type Handler = (event: unknown, context: Context) => unknown;

/** Makes a fresh instance of a function, as a cold start does. */
export type Loader = (variables: Record<string, string>, log: (text: string) => void) => Handler;

interface Module {
  exports: Record<string, unknown>;
}

const CHILD_PROCESS = { ...childProcess, spawn: spawnWithoutHostFiles };
const SCOPE = ['module', 'exports', 'require', '__filename', '__dirname', 'process', 'console'];

/** Reads the bundle now, so that a later build cannot put new code under the running template. */
export function bundleLoader(path: string, exportName: string): Loader {
  const initialize = compileFunction(readFileSync(path, 'utf8'), SCOPE, { filename: path });
  const requireReal = createRequire(path);
  return (variables, log) => {
    const output = new Writable({
      decodeStrings: false,
      write(chunk: string | Buffer, _encoding, done): void {
        log(chunk.toString());
        done();
      },
    });
    const ownProcess = processWith({ env: { ...variables }, stdout: output, stderr: output });
    const ownModules: Record<string, object> = { process: ownProcess, child_process: CHILD_PROCESS };
    const ownRequire = (name: string): unknown => ownModules[name.replace(/^node:/, '')] ?? requireReal(name);
    const module: Module = { exports: {} };
    initialize(module, module.exports, ownRequire, path, dirname(path), ownProcess, new Console(output));
    const handler = module.exports[exportName];
    if (typeof handler !== 'function') throw new Error(`${path} does not export ${exportName}`);
    return handler as Handler;
  };
}

function processWith(own: Record<string, unknown>): NodeJS.Process {
  return new Proxy(process, {
    get: (real, name) => (Object.hasOwn(own, name) ? own[name as string] : Reflect.get(real, name)),
  });
}
