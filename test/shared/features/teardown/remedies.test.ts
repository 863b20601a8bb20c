import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { treeLines } from '../../../../cli/views/blockers.ts';
import { MINUTE, SECOND } from '../../../../shared/contract/text/duration.ts';
import { whereIs } from '../../../../shared/features/provisioning/whereabouts.ts';
import { Blockers } from '../../../../shared/features/teardown/blockers.ts';
import { readOne } from '../../../../shared/kernel/store/reading.ts';
import { models } from '../../../../shared/records/entities/model.ts';
import { observeModel } from '../../../../shared/records/state/state.ts';
import { charm, startControlPlane } from '../../../support/control-plane.ts';
import { MemoryStore } from '../../../support/memory-store.ts';
import { FAILS } from '../../../support/played-agent.ts';

let plane;
beforeAll(async () => {
  plane = await startControlPlane({ store: new MemoryStore() });
});
afterAll(() => plane.stop());

/** A model named as given, whose unit app/0 is being removed. */
async function removing(name, kind = 'unit', id = 'app/0') {
  const model = await plane.addModel({ 'automatically-retry-hooks': false }, name);
  await model.deploy('app');
  await model.runHooks();
  await model.remove(kind, id);
  return { ...model, blocker: async () => (await model.call('why', { kind: 'unit', id: 'app/0' })).trees[0] };
}

describe("a hook's last failure stays in the blocker", () => {
  const FAILURE = { hook: 'stop', 'exit-code': 1, output: ['it broke'] };

  test('through a slow retry, and when the agent is then lost', async () => {
    const model = await removing('slow');
    await model.runHooks(undefined, () => FAILS);
    const { since } = await model.blocker();
    await model.call('resolveUnit', { unit: 'app/0' });
    await model.agent(0).begin('app/0');
    await plane.skip(10 * SECOND);
    expect(await model.blocker()).toMatchObject({
      ...FAILURE,
      reason: 'hook-failed',
      since,
      message: expect.stringMatching(
        /^hook "stop" failed with exit code 1, and has been running again for \d+s$/,
      ),
      commands: [
        'wisp model-config -m slow hook-timeout=5m',
        'wisp resolved -m slow app/0 --no-retry',
        'wisp remove-unit -m slow app/0 --force',
      ],
    });

    await plane.skip(3 * MINUTE);
    expect(await model.blocker()).toMatchObject({
      ...FAILURE,
      reason: 'agent-lost',
      message: expect.stringMatching(/is lost: .*; before that, hook "stop" failed with exit code 1$/),
    });
  });

  test("while its retry waits for another unit's hook", async () => {
    const model = await removing('behind');
    await model.runHooks(undefined, () => FAILS);
    await model.deploy('hung', charm(), { to: ['0'] });
    await model.agent(0).begin('hung/0');
    await plane.skip(10 * SECOND);
    expect(await model.blocker()).toMatchObject({
      ...FAILURE,
      reason: 'hook-failed',
      message: expect.stringContaining('on hung/0 hook "install" has been running'),
    });
  });
});

describe('what skips no hook comes first, and force last', () => {
  test('for a hook that fails in the charm from before a refresh', async () => {
    const model = await removing('stale');
    await model.runHooks(undefined, () => FAILS);
    const upload = await plane.upload(model.name);
    await model.call('refresh', {
      application: 'app',
      charm: { upload, description: charm(), origin: { source: 'local' } },
    });
    expect((await model.blocker()).commands).toEqual([
      'wisp resolved -m stale app/0',
      'wisp refresh -m stale app --force-units',
      'wisp resolved -m stale app/0 --no-retry',
      'wisp remove-unit -m stale app/0 --force',
    ]);
  });

  test('in the whole of a drawn tree', async () => {
    const model = await removing('tree', 'application', 'app');
    await model.runHooks(undefined, () => FAILS);
    const lines = treeLines((await model.call('why')).trees[0], Date.now());
    expect(lines.slice(-7)).toEqual([
      '│    to get past it:',
      '│      Mend what makes the hook fail, and let it run again.',
      '│      wisp resolved -m tree app/0',
      '│      wisp resolved -m tree app/0 --no-retry',
      '│      wisp remove-unit -m tree app/0 --force',
      '└─ as a last resort:',
      '     wisp remove-application -m tree app --force',
    ]);
    expect(lines.slice(0, -7).join()).not.toContain('--force');
  });

  test('for a lost agent, on each kind of cloud', async () => {
    const { uuid } = await removing('lost');
    await plane.skip(3 * MINUTE);
    const seen = await observeModel(plane.context, await readOne(plane.context.store, models.key(uuid)));
    const [machine] = seen.state.resources.values();
    const on = (place) => {
      seen.state.resources.set(machine.id, { ...machine, ...place });
      return new Blockers(seen).rootCauses().blockers[0];
    };
    const force = 'wisp remove-unit -m lost app/0 --force';
    expect(on({ cloudType: 'local', details: { location: '/machines/a' } })).toMatchObject({
      remedy: expect.stringMatching(/again within seconds.* \/machines\/a\/agent\.log/),
      commands: [force],
    });
    expect(
      on({ cloudType: 'manual', details: { location: 'box:/machines/a', login: 'me@box' } }).commands,
    ).toEqual([
      'ssh ssh://me@box sudo systemctl restart wisp-agent.service',
      'ssh ssh://me@box sudo setsid -f sh /machines/a/start',
      force,
    ]);
    expect(on({ cloudType: 'ec2', region: 'eu-west-1', details: { location: 'i-1' } }).commands).toEqual([
      'aws ec2 start-instances --region eu-west-1 --instance-ids i-1',
      'wisp ssh -m lost 0 sudo systemctl restart wisp-agent.service',
      force,
    ]);
    expect(
      on({ cloudType: 'kubernetes', payload: { namespace: 'lost', application: 'app', ordinal: 0 } })
        .commands,
    ).toEqual([
      'kubectl describe pod --namespace lost app-0',
      'kubectl delete pod --namespace lost app-0',
      force,
    ]);
  });
});

test('a resource that its cloud has never described is still given a place', () => {
  const seat = { namespace: 'shop', application: 'db', ordinal: 1 };
  const places = [
    { kind: 'machine', cloud: 'aws', cloudType: 'ec2', region: 'eu-west-1' },
    { kind: 'machine', payload: seat },
    { kind: 'volume', payload: { ...seat, template: { name: 'data' } } },
    { kind: 'namespace', modelName: 'shop' },
  ].map((resource) => whereIs({ id: 'abc', cloudType: 'kubernetes', ...resource }));
  expect(places).toEqual([
    'cloud "aws" in eu-west-1, tagged wisp-resource=abc',
    'pod shop/db-1',
    'the volume of claim shop/data-db-1',
    'namespace/shop',
  ]);
});
