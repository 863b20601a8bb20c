import { describe, expect, it } from 'vitest';
import { modelOfferLines, remoteControllerData, remoteControllerLines } from '../../../cli/views/offers.ts';
import { statusLines } from '../../../cli/views/status.ts';
import { filterStatus } from '../../../cli/views/status-filter.ts';
import { parseSelectors } from '../../../cli/views/status-selectors.ts';

const since = '2026-01-02T03:04:05.000Z';
const now = Date.parse(since) + 90_000;
const endpoints = { db: { interface: 'kv', role: 'provider' } };
const squeezed = (lines: string[]) => lines.map((line) => line.replace(/ {2,}/g, ' | '));

const saas = (url: string, info: object, life?: string) => ({
  url,
  'offer-uuid': 'u',
  endpoints,
  life,
  'application-status': { since, ...info },
});
const offer = {
  application: 'store',
  charm: 'store',
  endpoints,
  'active-connected-count': 1,
  'total-connected-count': 2,
};

function lines(parts: object, names: string[] = []) {
  const status = {
    model: { name: 'web', cloud: 'local', version: '1', 'model-status': { current: 'available' } },
    controller: { timestamp: since },
    machines: {},
    applications: {},
    relations: [],
    blockers: [],
    health: { problems: [] },
    ...parts,
  };
  const view = { controller: 'dev', prefix: '', relations: true, storage: false, filtered: names.length > 0 };
  return squeezed(statusLines(filterStatus(status, parseSelectors(names)), view)).slice(3);
}

describe('status', () => {
  const parts = {
    'application-endpoints': {
      far: saas('prod:admin/data.store', { current: 'error', message: 'unreachable' }),
      near: saas('admin/data.store', { current: 'active' }, 'dying'),
    },
    offers: { shared: { ...offer, life: 'dying', 'stale-consumer-count': 1 } },
    relations: [
      {
        id: 4,
        provider: 'far:db',
        requirer: 'client:db',
        interface: 'kv',
        type: 'regular',
        status: 'suspended',
        message: 'over quota',
      },
    ],
  };

  it('shows each SAAS and offer with what is wrong, and does not call the model empty', () => {
    expect(lines(parts)).toEqual([
      'SAAS | Status | Store | URL | Message',
      'far | error | prod | admin/data.store | unreachable (since 2026-01-02 03:04:05Z)',
      'near | active (dying) | local | admin/data.store',
      '',
      'Offer | Application | Charm | Connected | Endpoint | Interface | Role',
      'shared (dying) | store | store | 1/2 (1 stale consumer) | db | kv | provider',
      '',
      'Integration provider | Requirer | Interface | Type | Id | Message',
      'far:db | client:db | kv | regular | 4 | suspended: over quota',
    ]);
  });

  it('filters them by name', () => {
    const firstCells = (name: string) => lines(parts, [name]).map((line) => line.split(' | ')[0]);
    expect(firstCells('f*')).toEqual(['SAAS', 'far', '', 'Integration provider', 'far:db']);
    expect(firstCells('shared')).toEqual(['Offer', 'shared (dying)']);
    expect(firstCells('other')).toEqual(['Nothing matches.']);
  });

  it("keeps another controller's text from the terminal", () => {
    const far = saas('prod:admin/data.store', { current: 'active', message: 'a\u001b[2J\nb' });
    const [, row] = lines({ 'application-endpoints': { far } });
    expect(row).toContain('[2J');
    expect(row).not.toMatch(/\p{Cc}/u);
  });
});

it('lists consumers with and without relations, and marks the stale', () => {
  const consumer = { controller: 'dev', model: 'web', saas: 'db', user: 'ci', lastHeard: since };
  const consumers = [
    { ...consumer, stale: true, relations: [{ id: 3, endpoint: 'db', status: 'joined' }] },
    { ...consumer, model: 'new', lastHeard: undefined, stale: false, relations: [] },
  ];
  const info = { name: 'store', application: 'store', url: 'admin/data.store', endpoints: [], consumers };
  expect(squeezed(modelOfferLines([info], now)).slice(-2)).toEqual([
    'store | dev:web.db | ci | 1m30s ago (stale) | 3 | db | joined',
    'store | dev:new.db | ci | never',
  ]);
});

it('shows why and since when a remote controller fails', () => {
  const remote = {
    name: 'prod',
    uuid: 'u',
    url: 'https://prod.example',
    consumers: [{ model: 'web', modelUuid: 'm', saas: 'db' }],
    lastPoll: since,
    lastError: { reason: 'timed-out', message: 'no answer in 10s', since },
    nextPoll: new Date(now + 5000).toISOString(),
  };
  expect(squeezed(remoteControllerLines([remote], now)).slice(1)).toEqual([
    'prod | u | https://prod.example | web.db | 1m30s ago | timed-out | in 5s',
    '',
    'prod has been failing since 2026-01-02 03:04:05Z:',
    ' | no answer in 10s',
  ]);
  expect(remoteControllerData(remote)).toMatchObject({
    consumers: [{ 'model-uuid': 'm' }],
    'last-poll': since,
    'last-error': remote.lastError,
    'next-poll': remote.nextPoll,
  });
});
