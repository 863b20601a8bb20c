// Every route against every kind of token. The table is written by hand, so that it does not follow a
// route whose declared access changes, and a new route fails here until it has a row.

import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { routes } from '../../shared/contract/api/routes/index.ts';
import { hashToken, newToken } from '../../shared/contract/api/token.ts';
import { ROOT } from '../support/cli.ts';
import { consume } from '../support/consuming.ts';
import { charm, startControlPlane } from '../support/control-plane.ts';
import { MemoryStore } from '../support/memory-store.ts';
import { sampleInput } from './sample-input.ts';

const WITHOUT_STANDING = ['none', 'unknown', 'revoked', 'removedUser', 'registration', 'endedConsumer'];
const MODEL_ADMINS = ['superuser', 'modelAdmin'];
const WRITERS = [...MODEL_ADMINS, 'writer'];
const READERS = [...WRITERS, 'reader'];
const USERS = [...READERS, 'offerUser', 'otherModelAdmin', 'stranger'];
/** The unit in the requests is on `agent`'s machine. */
const AGENTS = ['agent', 'neighbourAgent', 'otherModelAgent'];
const EVERYONE = [...WITHOUT_STANDING, ...USERS, ...AGENTS, 'removedAgent', 'consumer'];

/** Who is let in, and to which routes. All others must be refused. */
const TABLE = [
  [EVERYONE, 'health identity proveIdentity'],
  [[], 'admitPod enrol'],
  [['registration'], 'register'],
  [
    USERS,
    'whoami showController listClouds listModels listEvents listLeftovers findOffers listRemoteControllers',
  ],
  [
    ['superuser'],
    `addCloud updateCloud removeCloud addCredential updateCredential removeCredential listCredentials listResources addModel
     addUser listUsers removeUser resetUser setSuperuser updateRemoteController closeController`,
  ],
  [
    READERS,
    `status why showModel destruction removalProgress layout readLog statusLog getCharm getConfig getConstraints
     getModelConfig listActions listStoragePools listAnnotations listOperations showOperation listSecrets showSecret`,
  ],
  [
    WRITERS,
    `startUpload deploy refresh applicationFile addUnits addUnitWithMachine scaleApplication addMachines addHost
     retryProvisioning setConfig setConstraints setModelConfig setTrust annotate changeSshKeys expose unexpose integrate
     consume listRelationData addStorage attachStorage detachStorage remove rehearse resolveUnit runAction showTask
     createStoragePool updateStoragePool removeStoragePool addSecret updateSecret removeSecret grantSecret revokeSecret`,
  ],
  [
    MODEL_ADMINS,
    `destroyModel grant revoke disableCommands enableCommands revealSecret runCommand addOffer grantOffer revokeOffer
     suspendRelation resumeRelation retryLeftover forgetLeftover`,
  ],
  [[...READERS, 'offerUser'], 'showOffer'],
  [[...MODEL_ADMINS, 'offerUser'], 'addConsumer'],
  [AGENTS, 'agentProgram shipLog reportMachine'],
  [[...AGENTS, 'removedAgent'], 'poll confirmRemoval'],
  [
    ['agent'],
    `beginTask logTask finishTask charmUrl resourceUrl beginHook finishHook requeueHook reportFault setStatus applicationStatus readRelationData
     relationModel readCharmState readLeaderSettings setLeaderSettings readSecret readSecretIndex goalState
     neighbourPorts cloudSpec runOwnCommand`,
  ],
  [WRITERS, 'cancelTask'],
  [['consumer'], 'exchangeRelation exchangeSecrets endRelation leaveOffer'],
].flatMap(([callers, names]) => names.split(/\s+/).map((route) => ({ route, callers })));

/** Some refusals say "not found", so that the caller does not learn what exists. */
const HIDDEN = /(model|offer|leftover) .*not found|is not on machine|task \d+ is over/;
/** These answer another machine's agent as if the task had ended: with nothing. */
const SILENT = ['beginTask', 'finishTask'];

let plane, tokens, known;

beforeAll(async () => {
  plane = await startControlPlane({ store: new MemoryStore() });
  const [mine, other] = [await plane.addModel({}, 'mine'), await plane.addModel({}, 'other')];
  const actions = { backup: { description: 'Backs up.', parallel: false, schema: { type: 'object' } } };
  await mine.deploy('web', { ...charm({ provides: { db: 'kv' } }), actions }, { units: 2 });
  await other.deploy('app');
  await mine.call('addOffer', { application: 'web', endpoints: ['db'] });

  await mine.call('addMachines', { count: 2 });
  await plane.settle();
  const removedAgent = mine.agent(2).token;
  plane.cloud.refusal = 'the cloud is down';
  for (const machine of ['2', '3']) await mine.remove('machine', machine, { force: true, noWait: true });
  await plane.skip(3_600_000);

  const users = {};
  for (const name of [...USERS.slice(1), 'revoked', 'removedUser', 'spare']) {
    users[name] = await plane.addUser(name);
  }
  await mine.call('grant', { user: 'modelAdmin', access: 'admin' });
  await mine.call('grant', { user: 'writer', access: 'write' });
  await mine.call('grant', { user: 'reader', access: 'read' });
  await mine.call('grantOffer', { offer: 'web', user: 'offerUser', access: 'consume' });
  await other.call('grant', { user: 'otherModelAdmin', access: 'admin' });
  for (const user of ['revoked', 'removedUser'])
    await plane.client.call('setSuperuser', { user, superuser: true });
  const registration = newToken();
  await plane.client.call('resetUser', { user: 'revoked', registrationHash: hashToken(registration) });
  await plane.client.call('removeUser', { user: 'removedUser' });

  const consumer = (name) => consume({ from: plane, offer: 'mine.web', into: plane, model: other, name });
  const endedConsumer = await consumer('ended');
  await plane.clientFor(endedConsumer).call('leaveOffer', {});
  tokens = {
    ...users,
    none: undefined,
    unknown: newToken(),
    superuser: plane.adminToken,
    registration,
    agent: mine.agent(0).token,
    neighbourAgent: mine.agent(1).token,
    otherModelAgent: other.agent(0).token,
    removedAgent,
    consumer: await consumer('db'),
    endedConsumer,
  };
  await plane.settle();
  plane.faults.dropEvents = true;
  const { tasks } = await mine.call('runAction', { action: 'backup', units: ['web/0'] });
  known = {
    model: mine.uuid,
    controller: plane.uuid,
    url: plane.engines.apiUrl,
    run: randomUUID(),
    task: tasks[0].id,
  };
  await plane.clientFor(tokens.agent).call('beginTask', sampleInput('beginTask', known));
  vi.stubEnv('LAMBDA_TASK_ROOT', join(ROOT, 'dist/functions/api'));
});
afterAll(() => plane.stop());

async function attempt(route, caller) {
  const leftovers = route.endsWith('Leftover') ? (await plane.client.call('listLeftovers', {})).items : [];
  const input = sampleInput(route, { ...known, leftover: leftovers[0]?.id });
  const call = plane.clientFor(tokens[caller]).call(route, input);
  const [{ value, reason }] = await Promise.allSettled([call]);
  return {
    caller,
    code: reason?.code,
    refused: ['unauthorized', 'forbidden'].includes(reason?.code) || HIDDEN.test(reason?.message),
    ignored: SILENT.includes(route) && JSON.stringify(value) === '{}',
    said: `${caller} on ${route}: ${reason?.message ?? 'answered'}`,
  };
}

test('the table has one row for each route', () => {
  expect(TABLE.map(({ route }) => route).sort()).toEqual(Object.keys(routes).sort());
});

test('all others are refused, and change nothing', async () => {
  const before = plane.context.store.records();
  const wrong = [];
  for (const { route, callers } of TABLE) {
    const others = EVERYONE.filter((caller) => !callers.includes(caller));
    const outcomes = await Promise.all(others.map((caller) => attempt(route, caller)));
    for (const { caller, code, refused, ignored, said } of outcomes) {
      if (!(WITHOUT_STANDING.includes(caller) ? code === 'unauthorized' : refused || ignored))
        wrong.push(said);
    }
  }
  expect(wrong).toEqual([]);
  expect(plane.context.store.records()).toEqual(before);
});

test('those in the table are let in', async () => {
  const wrong = [];
  for (const { route, callers } of TABLE) {
    for (const caller of callers) {
      const { refused, code, said } = await attempt(route, caller);
      if (refused || code === 'internal') wrong.push(said);
    }
  }
  expect(wrong).toEqual([]);
});
