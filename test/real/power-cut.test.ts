import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { Dice } from '../simulation/world/dice.ts';
import { Charms } from '../support/charms.ts';
import { eventually, unitsOf } from '../support/cli.ts';
import { ControllerOnDisk } from '../support/loop-disk.ts';
import { expectNoResidue } from '../support/residue.ts';

const SEEDS = (process.env.WISP_CUT_SEEDS ?? '1,2').split(',').map(Number);
/** A little more than a command and its hooks take, so that a cut falls before, within or after them. */
const LATEST_CUT_MS = 1200;

/** No hook syncs what it writes. `stop` says what is left of it. */
function writeCharm(charms, edition) {
  return charms.write('app', {
    metadata: { storage: { data: { type: 'filesystem' } } },
    options: { round: { type: 'int', default: 0 } },
    files: { edition },
    hooks: {
      install: 'echo installed >own-file',
      start: 'echo started >"$(storage-get -s "$(storage-list data)" location)/data"; status-set active',
      'config-changed': 'config-get round >round',
      'data-storage-detaching': 'note data cat "$(storage-get location)/data"',
      stop: 'note files cat own-file round edition',
    },
  });
}

async function start() {
  const charms = new Charms();
  const wisp = await ControllerOnDisk.start(256);
  onTestFinished(async () => {
    await wisp.stop();
    charms.dispose();
  });
  const restart = async () => {
    await wisp.cutPower();
    await wisp.ok('start-controller test');
  };
  return { wisp, charms, restart };
}

/** A record is made before its directory and deleted after it, so one listed both before and after the records has one. */
async function expectAllTracked(wisp) {
  const onDisk = () =>
    readdirSync(wisp.cloudDirectory, { recursive: false })
      .filter((folder) => folder !== 'tags')
      .flatMap((folder) => readdirSync(join(wisp.cloudDirectory, folder)));
  if (!readdirSync(wisp.home).includes('clouds')) return;
  const before = onDisk();
  const tracked = (await wisp.client.call('listResources', {})).items.map(({ id }) => id);
  expect(onDisk().filter((id) => before.includes(id) && !tracked.includes(id))).toEqual([]);
}

test('a model that was active is whole after a cut, and its teardown runs every hook', async () => {
  const { wisp, charms, restart } = await start();
  await wisp.ok('add-model m');
  await wisp.ok(['deploy', writeCharm(charms, 'first')]);
  await wisp.untilActive('m', 1);
  await restart();
  await wisp.ok('destroy-model m --no-prompt --destroy-storage');
  expect(charms.trace('app/0')).toBe(
    'data-storage-attached install leader-elected config-changed start data-storage-detaching stop remove',
  );
  expect([charms.note('app/0', 'data'), charms.note('app/0', 'files')]).toEqual([
    'started',
    'installed\n0\nfirst',
  ]);
  await restart();
  await expectNoResidue(wisp);
});

test.each(SEEDS)(
  'nothing acknowledged is lost when each step of a life is cut short (seed %i)',
  async (seed) => {
    const dice = new Dice(seed);
    const { wisp, charms, restart } = await start();
    const units = async () => Object.keys(unitsOf(await wisp.status('m')));
    const application = async () => (await wisp.status('m')).applications.app;
    const model = async () =>
      (await wisp.client.call('listModels', {})).items.find(({ name }) => name === 'm');

    /** `isRecorded` must hold at once if the command had exited with 0. If neither, the command is given again. */
    async function cutShort(command, isRecorded) {
      const running = wisp.start(command);
      await sleep(dice.between(0, LATEST_CUT_MS));
      const acknowledged = running.child.exitCode === 0;
      running.child.kill('SIGKILL');
      await running.result;
      await restart();
      const recorded = Boolean(await isRecorded());
      expect({ command, lost: acknowledged && !recorded }).toEqual({ command, lost: false });
      await expectAllTracked(wisp);
      if (!recorded) await wisp.ok(command);
    }

    await cutShort('add-model m', model);
    // An upload is left unused whenever a cut falls inside a deploy. This one is there whatever the timing.
    await wisp.client.call('startUpload', { model: (await model()).uuid, sha256: 'a'.repeat(64), size: 1 });
    await cutShort(['deploy', '-m', 'm', writeCharm(charms, 'first')], application);
    await cutShort('add-unit -m m app', async () => (await units()).length === 2);
    await wisp.untilActive('m', 2);
    await cutShort(
      'config -m m app round=7',
      async () => (await wisp.ok('config -m m app round')).stdout.trim() === '7',
    );
    const { charm, 'charm-rev': revision } = await application();
    await cutShort(['refresh', '-m', 'm', 'app', '--path', writeCharm(charms, 'second')], async () => {
      const now = await application();
      return now.charm !== charm || now['charm-rev'] !== revision;
    });
    for (const unit of ['app/0', 'app/1'])
      await eventually(() => expect(charms.trace(unit)).toContain('upgrade-charm'));
    await wisp.untilActive('m', 2);
    await cutShort('remove-unit -m m app/1 --no-prompt --destroy-storage', async () => {
      const unit = unitsOf(await wisp.status('m'))['app/1'];
      return !unit || unit['juju-status'].life === 'dying';
    });
    await cutShort(
      'destroy-model m --no-prompt --destroy-storage',
      async () => (await model())?.life !== 'alive',
    );
    await eventually(async () => expect(await model()).toBeUndefined(), 120_000);

    for (const unit of ['app/0', 'app/1']) {
      expect(charms.trace(unit)).toMatch(/ stop( remove)+$/);
      expect([charms.note(unit, 'data'), charms.note(unit, 'files')]).toEqual([
        'started',
        'installed\n7\nsecond',
      ]);
    }
    await restart();
    await expectNoResidue(wisp, { unusedUploads: true });
    expect((await wisp.client.call('listResources', {})).items).toEqual([]);
  },
);
