import { ApiError } from '../../shared/contract/api/client.ts';
import { machineOfRequest } from '../../shared/contract/api/routes/rehearsal.ts';
import { own } from '../../shared/contract/lists.ts';
import { reportFollowers } from '../charm/followers.ts';
import { prepareDeploy, prepareRefresh, type Uploads, uploadsTo } from '../charm/install.ts';
import type { ModelConnection } from '../connection.ts';
import { consumeOffer, rehearsedConsume } from '../offer/consume.ts';
import { Rehearsal, type Request } from '../rehearsal.ts';
import type { Gathered } from './gather.ts';
import type { Plan, Step } from './step.ts';

export interface Deployer extends Pick<Gathered, 'charms' | 'offers'> {
  connection: ModelConnection;
  /** The model's machine for each place in the bundle. A step that makes a machine adds it here. */
  machines: Plan['machines'];
  /** By application, the number of its next unit, unless another command adds units that the plan does not know of. */
  nextUnits: Record<string, number>;
  signal: AbortSignal;
}

export async function applyStep(step: Step, deployer: Deployer): Promise<void> {
  const { connection, offers, machines, signal } = deployer;
  const { client } = connection;
  if (step.kind === 'consume')
    return void (await consumeOffer(connection, known(offers, step.saas), step.saas));
  const { route, input } = await requestFor(step, deployer, uploadsTo(connection, signal));
  if (route === 'refresh') {
    const { units } = await client.call(route, input);
    reportFollowers(connection, units, step.kind === 'attach' ? 'the resource' : 'the charm');
  } else if (route === 'addUnitWithMachine' && step.kind === 'place-unit') {
    machines.set(step.place, (await client.call(route, input)).machine);
  } else {
    await client.call(route, input);
  }
}

/** Gives the first step that the controller would refuse, with its error. */
export async function rehearseSteps(
  steps: Step[],
  deployer: Deployer,
): Promise<{ step: Step; error: ApiError } | undefined> {
  const rehearsal = new Rehearsal(deployer.connection);
  const requests: Request[] = [];
  for (const [index, step] of steps.entries()) {
    requests.push(await requestFor(step, deployer, rehearsal.uploads));
    if (step.kind === 'place-unit' && step.newMachine)
      deployer.machines.set(step.place, machineOfRequest(index));
  }
  const answers = await rehearsal.all(requests, deployer.signal);
  return steps.flatMap((step, index) => {
    const error = answers[index];
    return error instanceof ApiError ? [{ step, error }] : [];
  })[0];
}

async function requestFor(step: Step, deployer: Deployer, uploads: Uploads): Promise<Request> {
  const { connection, charms, offers, machines } = deployer;
  const { model } = connection;
  switch (step.kind) {
    case 'deploy': {
      const { application: name, settings } = step;
      return {
        route: 'deploy',
        input: await prepareDeploy(connection, known(charms, name), { ...settings, name }, uploads),
      };
    }
    case 'refresh': {
      const { application, config, resources } = step;
      const refreshment = { application, config, resources };
      return {
        route: 'refresh',
        input: await prepareRefresh(connection, known(charms, application), refreshment, uploads),
      };
    }
    case 'attach': {
      const refreshment = { application: step.application, resources: { [step.resource]: step.value } };
      return { route: 'refresh', input: await prepareRefresh(connection, undefined, refreshment, uploads) };
    }
    case 'configure':
      return {
        route: 'setConfig',
        input: { model, application: step.application, set: step.set, reset: step.reset },
      };
    case 'constrain':
      return {
        route: 'setConstraints',
        input: { model, application: step.application, constraints: step.constraints },
      };
    case 'trust':
      return { route: 'setTrust', input: { model, application: step.application, trust: true } };
    case 'expose': {
      const { application, endpoint, cidrs } = step;
      return { route: 'expose', input: { model, application, endpoints: endpoint ? [endpoint] : [], cidrs } };
    }
    case 'annotate':
      return {
        route: 'annotate',
        input: { model, kind: 'application', id: step.application, values: step.values },
      };
    case 'annotate-machine':
      return {
        route: 'annotate',
        input: { model, kind: 'machine', id: known(machines, step.place), values: step.values },
      };
    case 'consume':
      return { route: 'consume', input: rehearsedConsume(model, known(offers, step.saas), step.saas) };
    case 'offer': {
      const { application, endpoints, offer: name } = step;
      return { route: 'addOffer', input: { model, application, endpoints, name } };
    }
    case 'grant':
      return {
        route: 'grantOffer',
        input: { model, offer: step.offer, user: step.user, access: step.access },
      };
    case 'integrate':
      return { route: 'integrate', input: { model, endpoints: step.endpoints } };
    case 'add-units':
      return {
        route: 'addUnits',
        input: { ...numberUnits(deployer, step.application, step.count), count: step.count },
      };
    case 'place-unit': {
      const unit = numberUnits(deployer, step.application, 1);
      return step.newMachine
        ? { route: 'addUnitWithMachine', input: { ...unit, ...step.newMachine } }
        : { route: 'addUnits', input: { ...unit, to: [known(machines, step.place)] } };
    }
  }
}

function numberUnits(
  { connection, nextUnits }: Deployer,
  application: string,
  count: number,
): { model: string; application: string; first: number } {
  const first = own(nextUnits, application) ?? 0;
  nextUnits[application] = first + count;
  return { model: connection.model, application, first };
}

function known<Value>(values: Map<string, Value>, name: string): Value {
  const value = values.get(name);
  if (value === undefined) throw new Error(`the plan needs "${name}", which nothing before it provided`);
  return value;
}
