import type { ModelStatus, StatusInfo } from '../../shared/contract/api/schemas/status.ts';
import { membersOf, takeInventory } from '../../shared/contract/health/inventory.ts';
import { concernsOf, type Problem } from '../../shared/contract/health/model-health.ts';
import { own, pick } from '../../shared/contract/lists.ts';
import { applicationOf } from '../../shared/contract/names.ts';
import type { Selector, Traits } from './status-selectors.ts';

export interface Selection {
  status: ModelStatus;
  /** Whether there were selectors, and they fit nothing, the model and its controller included. */
  nothingMatches: boolean;
}

/** Keeps what is selected, and what it sits on, holds or offers. The health and blockers stay those of the whole model. */
export function filterStatus(status: ModelStatus, selectors: Selector[]): Selection {
  if (selectors.length === 0) return { status, nothingMatches: false };
  const selects = (traits: Traits): boolean => selectors.some((selector) => selector(traits, status));
  const selected = new Set(
    [...membersOf(takeInventory(status)), ...concernsOf(status)]
      .filter((thing) => selects(traitsOf(thing, status)))
      .map(({ kind, id }) => `${kind} ${id}`),
  );
  const has = (kind: Problem['kind'], id: string | number | undefined): boolean =>
    selected.has(`${kind} ${id}`);

  const households = Object.values(status.applications)
    .flatMap(({ units = {} }) => Object.entries(units))
    .map(([name, { machine, subordinates = {} }]) => ({
      machine,
      names: [name, ...Object.keys(subordinates)],
    }))
    .filter(({ machine, names }) => has('machine', machine) || names.some((name) => has('unit', name)));
  const units = new Set(households.flatMap(({ names }) => names));
  const machines = new Set(households.map(({ machine }) => machine));
  const withUnits = new Set([...units].map(applicationOf));
  const showsApplication = (name: string): boolean => withUnits.has(name) || has('application', name);
  const applications = Object.entries(pick(status.applications, showsApplication)).map(
    ([name, application]) => [
      name,
      { ...application, units: application.units && pick(application.units, (unit) => units.has(unit)) },
    ],
  );
  const { 'application-endpoints': saas, offers, storage, leftovers } = status;
  return {
    nothingMatches:
      selected.size === 0 && !selects({ names: [], statuses: wordsOf(status.model['model-status']) }),
    status: {
      ...status,
      'application-endpoints': saas && pick(saas, (name) => has('saas', name)),
      offers:
        offers && pick(offers, (name, offer) => has('offer', name) || showsApplication(offer.application)),
      applications: Object.fromEntries(applications),
      machines: pick(status.machines, (id) => has('machine', id) || machines.has(id)),
      relations: status.relations.filter(
        ({ id, provider, requirer }) =>
          has('relation', id) ||
          [provider, requirer]
            .map((end) => end.replace(/:.*/, ''))
            .some((name) => showsApplication(name) || has('saas', name)),
      ),
      storage: storage && {
        storage: pick(
          storage.storage,
          (id, { attachments }) =>
            has('storage', id) || Object.keys(attachments?.units ?? {}).some((unit) => units.has(unit)),
        ),
      },
      leftovers: leftovers && pick(leftovers, (id) => has('leftover', id)),
    },
  };
}

function wordsOf(...infos: StatusInfo[]): string[] {
  return infos.flatMap(({ current, life }) => (life ? [current, life] : [current]));
}

/** `error` selects every fault, so that a lost agent or a failed deletion is not missed for having another word. */
function traitsOf(thing: Problem, status: ModelStatus): Traits {
  const { names = [thing.id], statuses = [], ...rest } = ownTraits(thing, status);
  const { tone, label } = thing.health;
  return { ...rest, names, statuses: [...statuses, label, ...(tone === 'fault' ? ['error'] : [])] };
}

function ownTraits(thing: Problem, { applications }: ModelStatus): Partial<Traits> {
  switch (thing.kind) {
    case 'unit': {
      const { id, application, status } = thing;
      return {
        names: [id, application],
        leader: status.leader ? `${application}/leader` : undefined,
        statuses: wordsOf(status['workload-status'], status['juju-status']),
        addresses: [status['public-address'], status.address, status['provider-id']],
        ports: status['open-ports'],
        exposed: own(applications, application)?.exposed,
      };
    }
    case 'application':
      return { statuses: wordsOf(thing.status['application-status']), exposed: thing.status.exposed };
    case 'saas':
      return { statuses: wordsOf(thing.status['application-status']) };
    case 'machine': {
      const { status } = thing;
      return {
        statuses: wordsOf(status['juju-status'], status['machine-status']),
        addresses: [
          status.hostname,
          status['dns-name'],
          status['instance-id'],
          ...(status['ip-addresses'] ?? []),
        ],
      };
    }
    case 'storage':
      return {
        names: [thing.id, applicationOf(thing.id)],
        statuses: [...wordsOf(thing.status.status), ...dying(thing.status)],
      };
    case 'offer':
      return { statuses: dying(thing.status) };
    case 'relation':
      return { names: [], statuses: [thing.status.status ?? [], dying(thing.status)].flat() };
    case 'leftover':
      return { names: [thing.id, thing.status.owner.pod ?? thing.status.owner.id] };
    case 'pod':
      return {};
    case 'model':
    case 'controller':
      return { names: [] };
  }
}

function dying({ life }: Pick<StatusInfo, 'life'>): string[] {
  return life === 'dying' ? [life] : [];
}
