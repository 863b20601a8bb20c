import type { Output, Parsed } from '../../contract/api/routes/index.ts';
import type { SecretNews } from '../../contract/api/schemas/secret-news.ts';
import { Change, transact } from '../../kernel/change.ts';
import type { KeyedContext } from '../../kernel/context.ts';
import { type Relation, relations } from '../../records/entities/relation.ts';
import type { ConsumerToken } from '../../records/entities/token.ts';
import { requireOpenOffer } from '../offers/exchange.ts';
import { secretNewsFor, takeSecretNews } from '../secrets/transfer.ts';
import { openVault } from '../secrets/vault.ts';

export type SecretExchange = Parsed<'exchangeSecrets'>;
export type SecretReply = Output<'exchangeSecrets'>;

/** The offering side of one exchange: takes the consumer's news, and answers with its own. */
export async function answerSecrets(
  context: KeyedContext,
  change: Change,
  token: ConsumerToken,
  { key, news }: SecretExchange,
): Promise<SecretReply> {
  const { model, consumer } = await requireOpenOffer(change, token);
  const id = consumer.relations[key];
  const relation = id === undefined ? undefined : await change.get(relations.key(model.uuid, id));
  if (!isOpen(relation)) return { more: false };
  const vault = await openVault(context, change, model.uuid);
  const more = await takeSecretNews(vault, relation, news);
  return { more, news: await secretNewsFor(vault, relation, news.copies) };
}

/** The consuming side: exchanges until neither side lacks anything. Gives false if it had to stop before that. */
export async function syncSecrets(
  context: KeyedContext,
  model: string,
  relation: Relation,
  send: (request: SecretExchange) => Promise<SecretReply>,
  outOfTime: () => boolean,
): Promise<boolean> {
  let theyHave: SecretNews['copies'] | undefined;
  let settled = false;
  for (;;) {
    const ours = await secretNewsFor(
      await openVault(context, new Change(context), model),
      relation,
      theyHave,
    );
    if (settled && isQuiet(ours)) return true;
    if (outOfTime()) return false;
    const { news, more } = await send({ key: relation.id, news: ours });
    if (!news) return false;
    const left = await transact(context, async (change) =>
      isOpen(await change.get(relations.key(model, relation.id)))
        ? takeSecretNews(await openVault(context, change, model), relation, news)
        : undefined,
    );
    if (left === undefined) return false;
    theyHave = news.copies;
    settled = isQuiet(news) && !more && !left;
  }
}

function isOpen(relation: Relation | undefined): relation is Relation {
  return relation !== undefined && !relation.removal && relation.suspended === undefined;
}

function isQuiet({ shared, withdrawn }: SecretNews): boolean {
  return shared.length === 0 && withdrawn.length === 0;
}
