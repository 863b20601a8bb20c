import { spawn } from 'node:child_process';
import { mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { listProcesses } from '../../shared/contract/host/processes.ts';
import { ROOT, Running } from '../support/cli.ts';

function startDemo() {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'wisp-')));
  const env = { ...process.env, TMPDIR: scratch };
  const demo = new Running(
    spawn(process.execPath, ['--import', 'tsx', 'scripts/demo.ts'], { cwd: ROOT, env }),
  );
  onTestFinished(async () => {
    await demo.interrupt();
    rmSync(scratch, { recursive: true, force: true });
  });
  const remains = async () => [
    ...readdirSync(scratch).filter((name) => name.startsWith('wisp')),
    ...(await listProcesses()).filter(({ tag }) => tag?.startsWith(scratch)),
  ];
  return { demo, remains };
}

it('deploys, relates, destroys, explains a failing hook, forces, outlives another controller, and leaves nothing', async () => {
  const { demo, remains } = startDemo();
  const { code, output } = await demo.result;
  expect(code, output).toBe(0);
  expect(output).toMatch(/client\/0\* +active +idle .*wrote and read "hello"/);
  expect(output).not.toContain('isolation=none');
  expect(output).toContain('Model "shop" is destroyed.');
  expect(output).toMatch(/\$ wisp why\n.*hook "db-relation-broken" failed.*Model "stuck" is destroyed\./s);
  expect(output).toMatch(/store +error +far .*unreachable.*saas store is gone.*polls no remote controller/s);
  expect(await remains()).toEqual([]);
});

it('cleans up when it is interrupted', async () => {
  const { demo, remains } = startDemo();
  await demo.untilOutput('$ wisp integrate');
  const { code, output } = await demo.interrupt();
  expect(code).toBe(1);
  expect(output).toContain('cannot finish the demo: it was interrupted');
  expect(output).toContain('Controller "demo" is gone');
  expect(await remains()).toEqual([]);
});
