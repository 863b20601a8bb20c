import { randomUUID } from 'node:crypto';
import { routes } from '../../shared/contract/api/routes/index.ts';
import { hashToken, newToken } from '../../shared/contract/api/token.ts';
import { charm } from '../support/control-plane.ts';

const hash = () => hashToken(newToken());

/** A valid input, so that a refusal is about the caller. It names the model "mine", its unit web/0 and offer web. */
export function sampleInput(route, known) {
  const [uuid, time] = [randomUUID(), new Date().toISOString()];
  const byField = {
    model: 'mine',
    application: 'web',
    offer: 'web',
    unit: 'web/0',
    owner: 'web',
    machine: '0',
    user: 'spare',
    access: 'read',
    name: 'sample',
    cloud: 'aws',
    type: 'ec2',
    authType: 'access-key',
    attributes: { 'access-key': 'a', 'secret-key': 'b' },
    controller: 'far',
    url: 'https://far.invalid',
    address: '192.0.2.1',
    login: 'host.invalid',
    directory: '/var/lib/wisp/machines/sample',
    endpoint: 'db',
    consumerEndpoint: 'db',
    endpoints: ['db'],
    applications: ['web'],
    units: ['web/0'],
    action: 'backup',
    command: 'true',
    constraints: '',
    secret: 'sample',
    content: { key: 'dmFsdWU=' },
    storage: 'data/0',
    pool: 'sample',
    set: 'remove-object',
    status: 'active',
    message: 'sample',
    time,
    run: known.run,
    target: { kind: 'application', id: 'absent' },
    charm: charm(),
    superuser: false,
    trust: false,
    id: known.leftover,
    task: known.task,
    ...Object.fromEntries(['tokenHash', 'registrationHash', 'sha256'].map((field) => [field, hash()])),
    ...Object.fromEntries(['batch', 'upload', 'removal'].map((field) => [field, randomUUID()])),
    ...Object.fromEntries(['nonce', 'proof', 'token'].map((field) => [field, newToken()])),
    ...Object.fromEntries(
      ['relation', 'relationId', 'key', 'operation', 'number', 'size'].map((field) => [field, 1]),
    ),
    ...Object.fromEntries(['have', 'changes', 'values'].map((field) => [field, {}])),
    bags: [],
    boot: 'sample',
    addresses: [],
    requests: [],
    scale: { to: 2 },
    news: { copies: [], shared: [], withdrawn: [] },
    output: { stdout: '', stderr: '', results: {} },
    result: { outcome: 'succeeded', writes: { bags: [] } },
    lines: [{ time, level: 'INFO', source: 'sample', message: 'sample' }],
  };
  const byRoute = {
    readSecret: { id: 'a'.repeat(20) },
    addConsumer: {
      consumer: { controllerUuid: uuid, controller: 'far', model: 'm', modelUuid: uuid, saas: 'db' },
    },
    consume: {
      controller: { uuid: known.controller, name: 'far', url: known.url },
      offer: {
        uuid,
        name: 'db',
        model: 'm',
        modelUuid: uuid,
        owner: 'admin',
        endpoints: [{ name: 'db', role: 'provider', interface: 'kv' }],
      },
      consumer: uuid,
    },
    ...Object.fromEntries(
      ['beginTask', 'logTask', 'finishTask', 'runOwnCommand'].map((each) => [each, { unit: byField.unit }]),
    ),
    destroyModel: { dryRun: true },
    admitPod: { model: known.model },
    setStatus: { application: false },
    integrate: { endpoints: ['web', 'absent'] },
    addStorage: { storage: [{ name: 'data' }] },
    annotate: { kind: 'application', id: 'web' },
  };
  const { input } = routes[route];
  const required = Object.keys(input.shape).filter(
    (field) => !input.shape[field].safeParse(undefined).success,
  );
  const sample = {
    ...Object.fromEntries(required.map((field) => [field, byField[field]])),
    ...byRoute[route],
  };
  const { error } = input.safeParse(sample);
  if (error) throw new Error(`the sample for ${route} is not valid: ${error.message}`);
  return sample;
}
