import type { BagVersions, CheckResult } from '../../contract/api/schemas/remote.ts';
import { WispError } from '../../contract/errors.ts';
import { Change, transact } from '../../kernel/change.ts';
import type { KeyedContext } from '../../kernel/context.ts';
import { unseal } from '../../kernel/keys.ts';
import { readOne } from '../../kernel/store/reading.ts';
import { type ConsumingLink, type Relation, relations, sidesOf } from '../../records/entities/relation.ts';
import type { Reference } from '../../records/entities/remote-controller.ts';
import { Problem } from '../../records/entities/remote-problem.ts';
import { impliedRemoval } from '../../records/entities/removal.ts';
import { type Saas, saases, syncedRevisions } from '../../records/entities/saas.ts';
import { localRevision, newsFor, readSide, takeNews, versionsOf } from '../relations/transfer.ts';
import { hasSecrets } from '../secrets/transfer.ts';
import type { Peer } from './peer.ts';
import { type Health, recordEnded, recordHealth } from './saas-health.ts';
import { syncSecrets } from './secret-exchange.ts';

type Standing = Extract<CheckResult, { relations: unknown }>;
type Listed = Standing['relations'][number];
type Linked = Relation & { link: ConsumingLink };

interface OpenRelation {
  relation: Linked;
  revision: string;
  synced: { ours: string; theirs: string } | undefined;
}

/** A SAAS and its relations, as they were before the offering side was asked. */
export interface OpenSaas {
  reference: Reference;
  saas: Saas;
  token: string;
  relations: OpenRelation[];
}

export interface Followed {
  /** Whether anything changed or was left undone, so that the next poll should come soon. */
  news: boolean;
  problem?: Problem | undefined;
}

export async function openSaas(
  reading: Change,
  secret: string,
  reference: Reference,
): Promise<OpenSaas | undefined> {
  const { model } = reference;
  const saas = await reading.get(saases.key(model, reference.saas));
  if (saas?.id !== reference.saasId) return undefined;
  const open = saas.relations.map(async (id): Promise<OpenRelation[]> => {
    const [relation, synced] = await Promise.all([
      reading.get(relations.key(model, id)),
      reading.get(syncedRevisions.key(model, id)),
    ]);
    return isLinked(relation)
      ? [{ relation, synced, revision: await localRevision(reading, model, relation) }]
      : [];
  });
  return {
    reference,
    saas,
    token: unseal(secret, saas.id, saas.token),
    relations: (await Promise.all(open)).flat(),
  };
}

function isLinked(relation: Relation | undefined): relation is Linked {
  return relation?.link?.side === 'consuming';
}

/** Brings one SAAS and its offering side into agreement, after a check has shown where they differ. */
export class SaasSync {
  readonly #context: KeyedContext;
  readonly #peer: Peer;
  readonly #open: OpenSaas;
  readonly #model: string;
  readonly #stopAt: number;
  #news = false;
  #cutShort = false;

  constructor(context: KeyedContext, peer: Peer, open: OpenSaas, stopAt: number) {
    this.#context = context;
    this.#peer = peer;
    this.#open = open;
    this.#model = open.reference.model;
    this.#stopAt = stopAt;
  }

  /** The controller has just answered a check, so whatever goes wrong here is this SAAS's problem alone. */
  async follow(result: CheckResult): Promise<Followed> {
    const { reference, saas, token } = this.#open;
    let health: Health;
    try {
      if (result.state === 'refused') throw new WispError('forbidden', result.message);
      if (result.state === 'terminated' || saas.removal) {
        if (result.state !== 'terminated' && this.#outOfTime()) return { news: true };
        if (result.state !== 'terminated') await this.#peer.leave(token);
        await recordEnded(this.#context, reference);
        return { news: false };
      }
      await this.#followRelations(result);
      if (result.state === 'revoked')
        throw new WispError('forbidden', 'the permission to consume it was revoked');
      // A sync that ran out of time does not prove that an earlier problem has cleared.
      const unproven = this.#cutShort && saas.problem;
      health = unproven
        ? { problem: new Problem(unproven.reason, unproven.message) }
        : { status: result.status };
    } catch (error) {
      health = { problem: asProblem(error) };
    }
    const { current, message } = health.status ?? saas.status;
    const same = current === saas.status.current && message === saas.status.message;
    if (!same || health.problem?.message !== saas.problem?.message)
      await recordHealth(this.#context, reference, health);
    return { news: this.#news || this.#cutShort, problem: health.problem };
  }

  async #followRelations({ state, relations: theirs }: Standing): Promise<void> {
    for (const open of this.#open.relations) {
      const { id, removal, link, suspended } = open.relation;
      const listed = theirs.find(({ key }) => key === id);
      if (removal) {
        if (!link.told) await this.#end(id);
      } else if (!listed && link.joined) {
        await this.#recordRelationEnded(id);
      } else if (listed && listed.suspended !== suspended) {
        await this.#update(id, (relation) => Object.assign(relation, { suspended: listed.suspended }));
      } else if (state === 'active' && (!listed || (suspended === undefined && differs(open, listed)))) {
        await this.#sync(open);
      }
    }
    // Ends the relations that were removed here by force, without telling the offering side.
    for (const { key } of theirs) {
      const known = this.#open.relations.some(({ relation }) => relation.id === key);
      if (!known && !(await readOne(this.#context.store, relations.key(this.#model, key))))
        await this.#end(key);
    }
  }

  async #end(id: number): Promise<void> {
    if (this.#outOfTime()) return;
    await this.#peer.endRelation(this.#open.token, id);
    await this.#recordRelationEnded(id);
  }

  #recordRelationEnded(id: number): Promise<void> {
    return this.#update(id, (relation, change) => {
      const target = { kind: 'saas', id: this.#open.saas.name } as const;
      relation.removal ??= impliedRemoval(target, change.now);
      relation.link.told = true;
      change.markDue({ kind: 'removal', model: this.#model });
    });
  }

  /** A refusal, such as an endpoint that is at its limit, is shown on the relation and tried again at each poll. */
  async #sync(open: OpenRelation): Promise<void> {
    try {
      await this.#exchangeAll(open);
    } catch (error) {
      if (!(error instanceof WispError) || error.code === 'unauthorized' || error.code === 'busy')
        throw error;
      if (open.relation.link.refusal === error.message) return;
      await this.#update(open.relation.id, ({ link }) => Object.assign(link, { refusal: error.message }));
    }
  }

  /** Exchanges bags until neither side lacks any. The first round only learns which versions the offering side has. */
  async #exchangeAll({ relation, revision }: OpenRelation): Promise<void> {
    const { local, remote } = sidesOf(relation);
    const reading = new Change(this.#context);
    const ours = await readSide(reading, this.#model, relation, local);
    let have = versionsOf(await readSide(reading, this.#model, relation, remote));
    let theyHave: BagVersions = versionsOf(ours);
    let theirs: string | undefined;
    while (!this.#outOfTime()) {
      const ends = { key: relation.id, endpoint: remote.endpoint, consumerEndpoint: local.endpoint };
      const reply = await this.#peer.exchange(this.#open.token, {
        ...ends,
        have,
        bags: newsFor(ours, theyHave).bags,
      });
      if (reply.state === 'ended') return this.#recordRelationEnded(relation.id);
      this.#news = true;
      if (reply.state === 'suspended') return;
      if (!(await this.#exchangeSecrets(relation, reply.secrets))) return;
      theirs ??= reply.revision;
      theyHave = reply.have;
      const done =
        !reply.more && newsFor(ours, theyHave).bags.length === 0 ? { ours: revision, theirs } : undefined;
      const stored = await transact(this.#context, async (change) => {
        const key = relations.key(this.#model, relation.id);
        const [current] = await Promise.all([
          change.get(key),
          change.get(syncedRevisions.key(this.#model, relation.id)),
        ]);
        if (!isLinked(current) || current.removal) return undefined;
        change.put(key, { ...current, link: { ...current.link, joined: true, refusal: undefined } });
        if (done) change.put(syncedRevisions.key(this.#model, relation.id), done);
        return takeNews(change, this.#model, current, reply.bags);
      });
      if (done || !stored) return;
      have = stored;
    }
  }

  /** Runs after both sides' bags are read and before they are stored, so no bag names a secret that has not arrived. */
  async #exchangeSecrets(relation: Linked, theyHaveSome: boolean): Promise<boolean> {
    if (!theyHaveSome && !(await hasSecrets(new Change(this.#context), this.#model, relation.id)))
      return true;
    return syncSecrets(
      this.#context,
      this.#model,
      relation,
      (request) => this.#peer.exchangeSecrets(this.#open.token, request),
      () => this.#outOfTime(),
    );
  }

  #outOfTime(): boolean {
    this.#cutShort ||= this.#context.now() >= this.#stopAt;
    return this.#cutShort;
  }

  #update(id: number, update: (relation: Linked, change: Change) => void): Promise<void> {
    this.#news = true;
    return transact(this.#context, async (change) => {
      const relation = await change.get(relations.key(this.#model, id));
      if (!isLinked(relation)) return;
      update(relation, change);
      change.put(relations.key(this.#model, id), relation);
    });
  }
}

function differs({ revision, synced }: OpenRelation, listed: Listed): boolean {
  return synced?.ours !== revision || synced.theirs !== listed.revision;
}

function asProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  if (!(error instanceof WispError)) throw error;
  return error.code === 'busy'
    ? new Problem('timed-out', error.message)
    : new Problem('access-refused', `access refused: ${error.message}`);
}
