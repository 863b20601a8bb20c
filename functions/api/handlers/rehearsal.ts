import { refuseOversize } from '../../../shared/aws/dynamo-store.ts';
import { type Output, type Parsed, routes } from '../../../shared/contract/api/routes/index.ts';
import {
  machineOfRequest,
  type RehearsedRoute,
  type rehearsalRoutes,
} from '../../../shared/contract/api/routes/rehearsal.ts';
import { WispError } from '../../../shared/contract/errors.ts';
import type { ApiContext } from '../../../shared/features/context.ts';
import { transact } from '../../../shared/kernel/change.ts';
import { transactOnce } from '../../../shared/kernel/requests.ts';
import { Overlay } from '../../../shared/kernel/store/overlay.ts';
import { uploads } from '../../../shared/records/entities/upload.ts';
import type { User } from '../../../shared/records/entities/user.ts';
import type { AnyHandler, Handlers, UserCall } from '../call.ts';
import { authorize } from '../middleware/authorization.ts';
import { parseFields } from '../middleware/input.ts';

type Answer = Output<'rehearse'>['answers'][number];
type Request = Parsed<'rehearse'>['requests'][number];

/** A dry run goes through the real handlers, so its verdict cannot differ from theirs. */
export function rehearsalHandlers(
  handlers: Handlers<RehearsedRoute>,
): Handlers<keyof typeof rehearsalRoutes> {
  async function answer(
    context: ApiContext,
    user: User,
    { route: name, input: fields }: Request,
  ): Promise<Answer> {
    const route = { ...routes[name], name };
    const handle = handlers[name] as AnyHandler;
    const once: UserCall['once'] = (decide) =>
      transactOnce(context, { user: user.name, key: context.newId(), fingerprint: '' }, decide);
    try {
      const input = parseFields(route, fields);
      const granted = await authorize(context, route, { user, once }, input);
      return { output: route.output.parse(await handle({ context, input, user, once, ...granted })) };
    } catch (error) {
      if (!(error instanceof WispError)) throw error;
      return {
        error: { code: error.code, message: `cannot ${route.action}: ${error.message}`, hint: error.hint },
      };
    }
  }

  return {
    async rehearse({ context, user, model, input }) {
      const stage = await stageFor(context, model.uuid, input.uploads);
      const machines = new Map<unknown, unknown>();
      const answers: Answer[] = [];
      for (const { route, input: fields } of input.requests) {
        const given = { ...withMachines(fields, machines), model: input.model };
        const answered = await answer(stage, user, { route, input: given });
        if (route === 'addUnitWithMachine' && 'output' in answered)
          machines.set(machineOfRequest(answers.length), (answered.output as Output<typeof route>).machine);
        answers.push(answered);
      }
      return { answers };
    },
  };
}

/** A context in which nothing is stored or announced, and these uploads have arrived. */
async function stageFor(context: ApiContext, model: string, uploadIds: string[]): Promise<ApiContext> {
  const nothing = async (): Promise<void> => {};
  const stage: ApiContext = {
    ...context,
    store: new Overlay(context.store, refuseOversize),
    bus: { announce: nothing, publish: nothing },
    blobs: Object.assign(Object.create(context.blobs), { holds: async () => true }),
  };
  const upload = { sha256: '0'.repeat(64), size: 0, expiresAt: context.now() };
  for (const id of uploadIds)
    await transact(stage, async (change) => change.put(uploads.key(model, id), upload));
  return stage;
}

function withMachines(fields: Request['input'], machines: Map<unknown, unknown>): Request['input'] {
  const resolve = (value: unknown): unknown => machines.get(value) ?? value;
  const { id, to } = fields;
  return {
    ...fields,
    ...(id !== undefined && { id: resolve(id) }),
    ...(Array.isArray(to) && { to: to.map(resolve) }),
  };
}
