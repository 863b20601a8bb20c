// Parts of a status, for tests of what is made of one.

export const NOW = '2030-01-01T01:00:00.000Z';

export const unit = (workload, agent = 'idle', more = {}) => ({
  'workload-status': { current: workload },
  'juju-status': { current: agent },
  ...more,
});

export const application = (current, units = undefined, more = {}) => ({
  'application-status': { current },
  exposed: false,
  units,
  ...more,
});

export const machine = (agent, instance = 'running', more = {}) => ({
  'juju-status': { current: agent },
  'machine-status': { current: instance },
  ...more,
});

export const storage = (current, life = 'alive') => ({ status: { current }, life });

export const leftover = (current, owner = { kind: 'machine', id: '9' }) => ({
  kind: 'machine',
  owner,
  goal: 'delete',
  status: { current },
});

export const statusOf = ({ model = {}, ...parts } = {}) => ({
  model: { name: 'web', 'model-status': { current: 'available' }, ...model },
  machines: {},
  applications: {},
  relations: [],
  blockers: [],
  controller: { timestamp: NOW },
  ...parts,
});
