import * as z from 'zod';
import { message } from '../../shared/contract/api/schemas/common.ts';
import { rotatePolicy, type SecretChange, secretLabel } from '../../shared/contract/api/schemas/secret.ts';
import type { SecretInfo } from '../../shared/contract/api/schemas/secret-report.ts';
import { messageOf } from '../../shared/contract/errors.ts';
import { own } from '../../shared/contract/lists.ts';
import { applicationOf, unitName } from '../../shared/contract/names.ts';
import { isText } from '../../shared/contract/text/bytes.ts';
import { quote } from '../../shared/contract/text/words.ts';
import { contentAsText, decodeContent, readContent } from '../../shared/contract/values/secret-content.ts';
import { accessOf, toTheSecond } from '../../shared/contract/values/secret-report.ts';
import { formatSecretUri, parseSecretUri, type SecretUri } from '../../shared/contract/values/secret-uri.ts';
import type { HookContext } from '../context/context.ts';
import { notFound, type SecretUpdate } from '../context/secrets.ts';
import { FORMATS } from '../printing/formats.ts';
import type { SecretMask } from '../printing/mask.ts';
import { expiryOf } from './expiry.ts';
import { chooseRelation } from './relation.ts';
import { type Tool, type ToolCall, UsageError } from './tool.ts';

type Access = NonNullable<SecretChange['access']>[number];

const TEXT = { type: 'string' } as const;
const FLAG = { type: 'boolean' } as const;
const RELATION = { type: 'string', short: 'r' } as const;
const WRITING = { label: TEXT, description: TEXT, expire: TEXT, rotate: TEXT, owner: TEXT, file: TEXT };
const WRITING_USAGE =
  '[--label L] [--description D] [--expire TIME | DURATION] [--rotate POLICY] [--owner application | unit] ' +
  '[--file PATH] [KEY[#base64 | #file]=VALUE ...]';

const secretAdd: Tool = {
  usage: WRITING_USAGE,
  options: WRITING,
  bytes: 'content',
  mostArguments: Infinity,
  async run({ secrets, mask, hook }, call): Promise<string> {
    const update = await readUpdate(mask, call, call.args);
    if (!update.content) throw new UsageError('missing secret value or filename');
    return formatSecretUri({ id: await secrets.add(ownerOf(call), update), source: hook.model.uuid });
  },
};

const secretSet: Tool = {
  usage: `URI ${WRITING_USAGE}`,
  options: WRITING,
  bytes: 'content',
  mostArguments: Infinity,
  async run({ secrets, mask }, call): Promise<void> {
    const uri = uriOf(call.args[0]);
    // As in Juju, the owner is checked and changes nothing. Frameworks always send it.
    ownerOf(call);
    const update = await readUpdate(mask, call, call.args.slice(1));
    await secrets.requireManaged(uri);
    await secrets.update({ id: uri.id, ...update });
  },
};

const secretGet: Tool = {
  usage: '[URI [KEY[#base64]]] [--label L] [--peek | --refresh]',
  options: { label: TEXT, peek: FLAG, refresh: FLAG },
  mostArguments: 2,
  print: FORMATS.yaml,
  async run(context, call): Promise<unknown> {
    const [peek, refresh] = [call.flags.has('peek'), call.flags.has('refresh')];
    if (peek && refresh) throw new UsageError('specify one of --peek or --refresh but not both');
    const latest = peek ? 'peek' : 'refresh';
    const uri = await chooseSecret(context, call);
    const content = await context.secrets.read(uri, peek || refresh ? latest : 'tracked', labelOf(call));
    const [, key] = call.args;
    const isJson = call.values.get('format') === 'json';
    if (!key) return isJson ? contentAsText(content) : decodeContent(content);
    const value = key.endsWith('#base64')
      ? own(content, key.slice(0, -'#base64'.length))
      : own(decodeContent(content), key);
    if (value === undefined) throw new Error(`secret key value ${quote(key)} not found`);
    if (isJson && !isText(value))
      throw new Error(
        `the value of ${quote(key)} is not UTF-8 text, so JSON cannot hold it; ask for ${key}#base64`,
      );
    return value;
  },
};

const secretInfoGet: Tool = {
  usage: 'URI | --label L',
  options: { label: TEXT },
  mostArguments: 1,
  async run(context, call): Promise<object> {
    const { secrets, hook } = context;
    if (call.args.length > 0 && labelOf(call))
      throw new UsageError('specify either a secret URI or label but not both');
    const { id } = await chooseSecret(context, call);
    const owned = (await secrets.managed()).find((each) => each.id === id);
    if (!owned) throw notFound(labelOf(call) ?? id);
    const [stored, pending] = [await secrets.storedInfo(id), secrets.pending(id)];
    const latest = stored?.revisions.at(-1);
    const rotation = pending?.rotate ?? stored?.rotate ?? 'never';
    const info = {
      revision: latest?.revision ?? 1,
      label: owned.label ?? '',
      owner: owned.owner,
      description: pending?.description ?? stored?.description,
      rotation,
      expiry: toTheSecond(pending?.expiresAt ?? latest?.expiresAt),
      rotates: rotation === stored?.rotate ? toTheSecond(stored.rotatesAt) : undefined,
      access: accessOf(withAccess(context, stored?.grants ?? [], pending?.access ?? []), hook.model.uuid),
    };
    return { [id]: info };
  },
};

const secretIds: Tool = {
  usage: '',
  mostArguments: 0,
  run: async ({ secrets }): Promise<string[]> => (await secrets.managed()).map(({ id }) => id).sort(),
};

const secretGrant: Tool = {
  usage: 'URI [-r ID] [--unit UNIT]',
  options: { relation: RELATION, unit: TEXT },
  mostArguments: 1,
  async run(context, call): Promise<void> {
    const uri = uriOf(call.args[0]);
    const { id, remoteApplication } = chooseRelation(context, call);
    const unit = unitOf(call);
    if (unit !== undefined && applicationOf(unit) !== remoteApplication)
      throw new Error(
        `cannot specify unit ${quote(unit)} in relation to application ${quote(remoteApplication)}`,
      );
    await changeAccess(context, uri, [{ action: 'grant', relationId: id, unit }]);
  },
};

const secretRevoke: Tool = {
  usage: 'URI [-r ID] [--app APPLICATION | --unit UNIT]',
  options: { relation: RELATION, app: TEXT, application: TEXT, unit: TEXT },
  mostArguments: 1,
  async run(context, call): Promise<void> {
    const uri = uriOf(call.args[0]);
    const unit = unitOf(call);
    const named = call.values.get('app') ?? call.values.get('application');
    const applications = [named, unit && applicationOf(unit)].filter((name) => name !== undefined);
    const relations =
      call.values.has('relation') || applications.length === 0
        ? [chooseRelation(context, call)]
        : context.hook.relations;
    const matching = relations.filter(({ remoteApplication }) =>
      applications.every((name) => name === remoteApplication),
    );
    if (matching.length === 0 && call.values.has('relation'))
      throw new Error(`that relation is not to ${quote(named ?? unit)}`);
    await changeAccess(
      context,
      uri,
      matching.map(({ id }) => ({ action: 'revoke', relationId: id, unit })),
    );
  },
};

const secretRemove: Tool = {
  usage: 'URI [--revision N]',
  options: { revision: TEXT },
  mostArguments: 1,
  async run({ secrets }, { args, values }): Promise<void> {
    const uri = uriOf(args[0]);
    const revision = values.get('revision');
    if (revision !== undefined && !/^[1-9]\d{0,8}$/.test(revision))
      throw new UsageError(`revision ${quote(revision)} not valid`);
    await secrets.requireManaged(uri);
    if (revision === undefined) return secrets.update({ id: uri.id, remove: true });
    const removeRevisions = [...new Set(secrets.pending(uri.id)?.removeRevisions).add(Number(revision))];
    await secrets.update({ id: uri.id, removeRevisions });
  },
};

/** Each tool reads the hook's pending writes and then adds to them, so overlapping calls run one at a time. */
export const SECRET_TOOLS: Record<string, Tool> = Object.fromEntries(
  Object.entries({
    'secret-add': secretAdd,
    'secret-get': secretGet,
    'secret-grant': secretGrant,
    'secret-ids': secretIds,
    'secret-info-get': secretInfoGet,
    'secret-remove': secretRemove,
    'secret-revoke': secretRevoke,
    'secret-set': secretSet,
  }).map(([name, tool]): [string, Tool] => [
    name,
    { ...tool, run: (context, call) => context.turns.take(undefined, async () => tool.run(context, call)) },
  ]),
);

function uriOf(text: string | undefined): SecretUri {
  if (text === undefined) throw new UsageError('missing secret URI');
  const uri = parseSecretUri(text);
  if (uri) return uri;
  // With an equals sign it is content, and the URI was left out.
  throw new UsageError(text.includes('=') ? 'missing secret URI' : `secret URI ${quote(text)} not valid`);
}

async function chooseSecret({ secrets }: HookContext, call: ToolCall): Promise<SecretUri> {
  if (call.args.length > 0) return uriOf(call.args[0]);
  const label = labelOf(call);
  if (label === undefined) throw new UsageError('require either a secret URI or label');
  const id = await secrets.idOf(label);
  if (id === undefined) throw notFound(label);
  return { id };
}

/** As in Juju, an empty value is the same as none. */
function option<Value>(
  { values }: ToolCall,
  name: string,
  schema: z.ZodType<Value>,
  noun = name,
): Value | undefined {
  const text = values.get(name);
  if (!text) return undefined;
  const { data, error } = schema.safeParse(text);
  if (error) throw new UsageError(`${noun} ${quote(text)} not valid: ${error.issues[0]?.message}`);
  return data;
}

function labelOf(call: ToolCall): string | undefined {
  return option(call, 'label', secretLabel);
}

function unitOf(call: ToolCall): string | undefined {
  return option(call, 'unit', unitName);
}

function ownerOf(call: ToolCall): 'application' | 'unit' {
  return option(call, 'owner', z.enum(['application', 'unit']), 'secret owner') ?? 'application';
}

async function readUpdate(mask: SecretMask, call: ToolCall, pairs: string[]): Promise<SecretUpdate> {
  const content = await readContent(pairs, call.values.get('file'), call.readFile).catch((error: unknown) => {
    throw new UsageError(messageOf(error));
  });
  // Masked before the other options are checked, since a charm's traceback for a refused call may quote the content.
  mask.hide(decodeContent(content ?? {}));
  const expire = call.values.get('expire');
  return {
    label: labelOf(call),
    description: option(call, 'description', message),
    rotate: option(call, 'rotate', rotatePolicy, 'rotate policy'),
    expiresAt: expire ? expiryOf(expire, Date.now()) : undefined,
    content,
  };
}

async function changeAccess({ secrets }: HookContext, uri: SecretUri, changes: Access[]): Promise<void> {
  await secrets.requireManaged(uri);
  await secrets.update({ id: uri.id, access: [...(secrets.pending(uri.id)?.access ?? []), ...changes] });
}

/** The grants as they will be once the hook commits. */
function withAccess(
  context: HookContext,
  stored: SecretInfo['grants'],
  changes: Access[],
): SecretInfo['grants'] {
  let grants = [...stored];
  for (const { action, relationId: id, unit } of changes) {
    const within = grants.filter(({ relation }) => relation?.id === id);
    const relation = context.hook.relations.find((each) => each.id === id);
    if (action === 'revoke') {
      grants = grants.filter(
        (grant) => !within.includes(grant) || (unit !== undefined && grant.unit !== unit),
      );
    } else if (relation && !within.some((grant) => (grant.unit ?? unit) === unit)) {
      // A snapshot does not have the other side's endpoint.
      const name = within[0]?.relation?.name ?? `${context.application}:${relation.endpoint}`;
      grants.push({ application: relation.remoteApplication, unit, relation: { id, name } });
    }
  }
  return grants;
}
