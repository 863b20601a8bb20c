import { afterAll, beforeAll, expect, test } from 'vitest';
import { LIMITS } from '../../shared/contract/limits.ts';
import { Charms } from '../support/charms.ts';
import { startController } from '../support/cli.ts';
import { isRunning } from '../support/processes.ts';

const charms = new Charms();
let wisp;

const ACTIONS = `case $JUJU_ACTION_NAME in
greet)
  action-log working
  action-set said.to="$(action-get who.name)" times="$(function-get times)" id="$JUJU_ACTION_UUID" "path=$JUJU_DISPATCH_PATH"
  action-set Bad=1 || echo "refused $?"
  application-version-set 7; exit ;;
fail) action-fail 'no luck'; exit ;;
crash) echo broken >&2; exit 3 ;;
hang) echo started >>"$SHARED/hang.$JUJU_ACTION_UUID"; sleep 600 & echo $! >"$SHARED/pid.$JUJU_ACTION_UUID"; wait ;;
esac`;

beforeAll(async () => {
  wisp = await startController({ config: { 'agent-poll-interval': '1s' } });
  const path = charms.write('app', {
    all: ACTIONS,
    hooks: { start: 'note outside action-get; exit 1' },
    files: {
      'actions.yaml': 'greet:\n  params: {times: {type: integer, default: 2}}\nfail:\ncrash:\nhang:\n',
    },
  });
  await wisp.ok('add-model m --config automatically-retry-hooks=false');
  await wisp.ok(['deploy', path]);
  await wisp.untilStatus(
    'm',
    ({ applications }) => applications.app['application-status'].current === 'error',
  );
});
afterAll(async () => {
  await wisp.stop();
  charms.dispose();
});

const show = (task) => wisp.client.call('showTask', { model: 'm', task });
const untilStatus = (task, status) => expect.poll(() => show(task)).toMatchObject({ status });

async function hang() {
  const [{ id }] = (await wisp.client.call('runAction', { model: 'm', units: ['app/0'], action: 'hang' }))
    .tasks;
  await expect.poll(() => charms.read(`pid.${id}`)).toMatch(/\n/);
  return { id, pid: Number(charms.read(`pid.${id}`)) };
}

test('an action runs on a unit in error, and reports as Juju does', async () => {
  expect(charms.note('app/0', 'outside')).toBe('ERROR not running an action\nexit 1');
  expect((await wisp.json('run app/leader greet who.name=you'))['app/0']).toMatchObject({
    id: '2',
    status: 'completed',
    log: [expect.stringMatching(/ UTC working$/)],
    results: {
      'return-code': 0,
      said: { to: 'you' },
      times: '2',
      id: '2',
      path: 'actions/greet',
      stdout: 'refused 2\n',
    },
  });
  expect((await wisp.status('m')).applications.app.version).toBe('7');

  const [failed, crashed, invalid] = await Promise.all(
    ['fail', 'crash --format json', 'greet times=x'].map((words) => wisp.run(`run app/0 ${words}`)),
  );
  expect(failed).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^Action id \d+ failed: no luck\n$/),
  });
  expect(crashed).toMatchObject({ code: 1, stderr: expect.stringContaining('task failed') });
  expect(JSON.parse(crashed.stdout)['app/0']).toMatchObject({
    message: 'exit status 3',
    results: { 'return-code': 3, stderr: 'broken\n' },
  });
  expect(invalid.stderr).toContain('task failed to start: validation failed: "times" must be integer');
});

test('a command has the hook tools on a unit and none on a machine, and its output is bounded', async () => {
  const both = await wisp.run(['exec', '-a', 'app', '--machine', '0', '--format', 'json', 'is-leader']);
  expect(JSON.parse(both.stdout)).toMatchObject({
    'app/0': { status: 'completed', results: { 'return-code': 0, stdout: 'True\n' } },
    0: { machine: '0', status: 'completed', results: { 'return-code': 127 } },
  });
  expect(both.code).toBe(1);
  expect((await wisp.ok(['exec', '--all', '--', 'printf', '%s|', "it's", '$HOME x'])).stdout).toBe(
    "it's|$HOME x|\n",
  );

  const { stdout } = (await wisp.json(['exec', '-u', 'app/0', 'head -c 5000000 /dev/zero']))['app/0'].results;
  expect(JSON.stringify(stdout).length).toBeLessThanOrEqual(LIMITS.taskOutputBytes);
  expect(stdout).toMatch(/^\0{10000,}\n\[output cut/);

  const late = await wisp.run('exec --all --wait 0.2s sleep 600');
  expect(late.stderr).toContain('timed out after 200ms waiting for results from: machine 0');
  await untilStatus(Number(/cancel-task -m m (\d+)/.exec(late.stderr)[1]), 'failed');
});

test('a task whose agent is killed fails with its children ended, and is not run again', async () => {
  const { id, pid } = await hang();
  process.kill((await wisp.status('m')).machines[0]['agent-pid'], 'SIGKILL');
  await untilStatus(id, 'failed');
  await expect.poll(() => isRunning(pid)).toBe(false);
  expect(charms.read(`hang.${id}`)).toBe('started\n');
});

test('cancel-task kills a running task, and so does the removal of its unit', async () => {
  const first = await hang();
  await wisp.ok(`cancel-task ${first.id}`);
  expect(await wisp.json(`show-task ${first.id} --watch`)).toMatchObject({
    unit: 'app/0',
    status: 'aborted',
  });
  expect(isRunning(first.pid)).toBe(false);

  const second = await hang();
  await wisp.ok('remove-unit app/0 --force --no-wait --no-prompt --until-gone');
  await expect.poll(() => isRunning(second.pid)).toBe(false);
  expect(Object.values(await wisp.json('operations --actions hang --limit 1'))).toMatchObject([
    { status: 'aborted', tasks: { [second.id]: { host: 'app/0', message: 'unit removed' } } },
  ]);
});
