// `npm run demo`: a tour of Wisp through its real CLI, in a temporary WISP_HOME.
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isolationCheck } from '../shared/clouds/registry.ts';
import type { ModelStatus } from '../shared/contract/api/schemas/status.ts';
import { messageOf } from '../shared/contract/errors.ts';
import { LOCAL_CLOUD_SETTING } from '../shared/contract/stack/settings.ts';
import { Session } from './demo/session.ts';

const BLOCKED = 3;

function narrate(text: string): void {
  console.log(`\n# ${text}`);
}

function isWorking({ applications }: ModelStatus): boolean {
  const units = Object.values(applications).flatMap((application) => Object.values(application.units ?? {}));
  return units.every(
    (unit) => unit['workload-status'].current === 'active' && unit['juju-status'].current === 'idle',
  );
}

function hasFailedHook({ blockers }: ModelStatus): boolean {
  return blockers.some(({ reason }) => reason === 'hook-failed');
}

function hasFailingSaas(status: ModelStatus): boolean {
  return status['application-endpoints']?.store?.['application-status'].current === 'error';
}

async function deployPair(session: Session, model: string, clientFlags = ''): Promise<void> {
  await session.show(`add-model ${model}`);
  await session.show('deploy examples/store');
  await session.show(`deploy examples/client${clientFlags}`);
  await session.show('integrate client store');
  await session.until('the client has used the store', 'status', isWorking);
}

/** Gives the flag that a host which forbids namespaces needs. */
async function isolationFlag(home: string): Promise<string> {
  try {
    await isolationCheck({ [LOCAL_CLOUD_SETTING.variable]: join(home, 'clouds', 'trial') })?.();
    return '';
  } catch (error) {
    narrate(`The demo's own two charms run unisolated, with your rights, since ${messageOf(error)}.`);
    return ' --config isolation=none';
  }
}

async function tour(session: Session, isolation: string): Promise<void> {
  narrate('Start a controller on this host. It runs the same stack and functions as on AWS.');
  await session.show(`bootstrap local demo --config offer-poll-interval=1s${isolation}`);

  narrate('Deploy an HTTP store, and a client that learns its address over a relation.');
  await deployPair(session, 'shop');
  await session.show('status --relations');

  narrate('Destroy the model. Teardown hooks run in order, and then the machines go.');
  await session.show('destroy-model shop --no-prompt');

  narrate('Again, but now a teardown hook of the client fails.');
  await deployPair(session, 'stuck', ' --config fail-teardown=true');
  await session.show('destroy-model stuck --no-prompt --detach');
  await session.until('the hook has failed', 'status', hasFailedHook);

  narrate('Ask what blocks the removal.');
  await session.show('why');

  narrate('Without force, a destroy stops at its deadline, abandons nothing and exits with 3.');
  await session.show('destroy-model stuck --no-prompt --timeout 1s', BLOCKED);

  narrate('Force always ends, and what it skipped is on record.');
  await session.show('destroy-model stuck --no-prompt --force --no-wait');
  await session.show('events -m stuck');
  await session.show('leftovers');
}

async function outage(session: Session, isolation: string): Promise<void> {
  narrate('Offer a store from a second controller, and relate to it from the first.');
  await session.show(`bootstrap local far${isolation}`);
  await session.show('add-model data');
  await session.show('deploy examples/store');
  await session.show('offer store:db');
  await session.show('switch demo');
  await session.show('add-model web');
  await session.show('deploy examples/client');
  await session.show('integrate client far:admin/data.store');
  await session.until('the client has used the store', 'status', isWorking);

  narrate('Stop the offering controller. The SAAS says what is wrong, and since when.');
  await session.show('stop-controller far');
  await session.until('a poll has failed', 'status', hasFailingSaas);
  await session.show('status');
  await session.show('remote-controllers');

  narrate('Force needs no answer from it, and polling ends with its last consumer.');
  await session.show('remove-saas store --force --no-wait --until-gone');
  await session.until(
    'polling has ended',
    'remote-controllers',
    (remotes: unknown[]) => remotes.length === 0,
  );
  await session.show('remote-controllers');
}

async function cleanUp(session: Session, home: string): Promise<void> {
  narrate('Clean up.');
  const { controllers } = await session.read<{ controllers: object }>('controllers');
  for (const name of Object.keys(controllers)) {
    await session.showToTheEnd(`kill-controller ${name} --destroy-storage --no-prompt`);
  }
  const survivors = await session.survivors();
  if (survivors.length > 0)
    throw new Error(`processes ${survivors.join(', ')} are still running under ${home}`);
  await rm(home, { recursive: true, force: true });
  console.log('\nNo process or file of the demo is left.');
}

const stopping = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stopping.abort());
process.stdout.on('error', () => stopping.abort());

function fail(action: string, cause: string): void {
  console.error(`\nERROR cannot ${action}: ${cause}`);
  process.exitCode = 1;
}

const home = await realpath(await mkdtemp(join(tmpdir(), 'wisp-demo-')));
const session = new Session(home, stopping.signal);
const isolation = await isolationFlag(home);
await tour(session, isolation)
  .then(() => outage(session, isolation))
  .catch((error) =>
    fail('finish the demo', stopping.signal.aborted ? 'it was interrupted' : messageOf(error)),
  );
await cleanUp(session, home).catch((error) => fail('clean up', messageOf(error)));
