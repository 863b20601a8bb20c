import type { Output } from '../../shared/contract/api/routes/index.ts';
import type {
  SecretChange,
  SecretContent,
  SecretWrites,
  TrackingChange,
} from '../../shared/contract/api/schemas/secret.ts';
import type { SecretIndex, SecretInfo } from '../../shared/contract/api/schemas/secret-report.ts';
import { LIMITS } from '../../shared/contract/limits.ts';
import { decodeContent } from '../../shared/contract/values/secret-content.ts';
import { newSecretId, type SecretUri } from '../../shared/contract/values/secret-uri.ts';
import type { SecretMask } from '../printing/mask.ts';
import type { RunInput, RunRoute } from './routes.ts';
import type { PendingWrites } from './writes.ts';

type Owned = SecretIndex['owned'][number];
type Fetched = Output<'readSecret'>;
export type SecretUpdate = Pick<SecretChange, 'content' | 'label' | 'description' | 'expiresAt' | 'rotate'>;

/** What the secrets of a hook use of its `HookContext`. */
interface SecretsContext {
  writes: PendingWrites;
  mask: SecretMask;
  ask<Name extends RunRoute>(name: Name, input: RunInput<Name>): Promise<Output<Name>>;
  isLeader(): Promise<boolean>;
  requireLeadership(): Promise<void>;
}

/** One hook's view of secrets: what the controller has, under what the hook has written. It is only in memory. */
export class HookSecrets {
  readonly #context: SecretsContext;
  readonly #fetched = new Map<string, Fetched>();
  #stored: SecretIndex | undefined;

  constructor(context: SecretsContext) {
    this.#context = context;
  }

  async add(owner: Owned['owner'], update: SecretUpdate): Promise<string> {
    if (owner === 'application') await this.#context.requireLeadership();
    const id = newSecretId();
    await this.update({ id, create: owner, ...update });
    return id;
  }

  async update(change: SecretChange): Promise<void> {
    if (change.label !== undefined) await this.#refuseTakenLabel(change.id, change.label);
    const changes = merged(this.#writes.changes, change);
    if (changes.length > LIMITS.secretsPerHook)
      throw new Error(`one hook changes at most ${LIMITS.secretsPerHook} secrets`);
    this.#context.writes.change({ secrets: { ...this.#writes, changes } });
  }

  pending(id: string): SecretChange | undefined {
    return this.#writes.changes.find((change) => change.id === id);
  }

  /** The secrets that the unit may change: its own, and its application's while it leads. */
  async managed(): Promise<Owned[]> {
    const { owned } = await this.#index();
    const leads = owned.some(({ owner }) => owner === 'application') && (await this.#context.isLeader());
    return owned.filter(({ owner }) => owner === 'unit' || leads);
  }

  async requireManaged({ id }: SecretUri): Promise<void> {
    const owned = (await this.#index()).owned.find((each) => each.id === id);
    if (!owned) throw notFound(id);
    if (owned.owner === 'application') await this.#context.requireLeadership();
  }

  /** The secret's metadata from before this hook. Undefined if the hook added the secret. */
  async storedInfo(id: string): Promise<SecretInfo | undefined> {
    return this.pending(id)?.create ? undefined : (await this.#fetch({ id })).info;
  }

  async idOf(label: string): Promise<string | undefined> {
    const { owned, tracked } = await this.#index();
    return [...owned, ...tracked].find((each) => each.label === label)?.id;
  }

  /** The first read starts tracking the latest revision, and `refresh` moves on to it. */
  async read(uri: SecretUri, mode: 'tracked' | 'peek' | 'refresh', label?: string): Promise<SecretContent> {
    const { id } = uri;
    const pending = this.pending(id);
    if (pending?.remove) throw notFound(id);
    const before = (await this.#index()).tracked.find((each) => each.id === id);
    const moved = this.#writes.tracking.find((each) => each.id === id)?.revision;
    const wanted = mode === 'tracked' ? (moved ?? before?.revision) : undefined;
    const { revision, content } =
      pending?.content && typeof wanted !== 'number'
        ? { revision: 'written' as const, content: pending.content }
        : await this.#fetch(uri, moved === undefined && typeof wanted === 'number' ? wanted : undefined);
    if (revision !== 'written' && pending?.removeRevisions?.includes(revision))
      throw new Error(`revision ${revision} of secret "${id}" not found`);
    const ownLabel = label === undefined ? undefined : await this.#relabel(id, label);
    const moves = before ? mode === 'refresh' && revision !== before.revision : !pending?.create;
    if (moves || ownLabel)
      this.#track({ ...uri, ...(moves && { revision }), ...(ownLabel && { label: ownLabel }) });
    return content;
  }

  /** For its owner, relabels the secret itself. A consumer has a label of its own, which is returned if it is new. */
  async #relabel(id: string, label: string): Promise<string | undefined> {
    if ((await this.idOf(label)) === id) return undefined;
    if ((await this.managed()).some((each) => each.id === id)) return void (await this.update({ id, label }));
    await this.#refuseTakenLabel(id, label);
    return label;
  }

  #track(change: TrackingChange): void {
    this.#context.writes.change({
      secrets: { ...this.#writes, tracking: merged(this.#writes.tracking, change) },
    });
  }

  get #writes(): SecretWrites {
    return this.#context.writes.all().secrets ?? { changes: [], tracking: [] };
  }

  async #index(): Promise<SecretIndex> {
    this.#stored ??= await this.#context.ask('readSecretIndex', {});
    const { changes, tracking } = this.#writes;
    const added = changes.flatMap(({ id, create }): Owned[] => (create ? [{ id, owner: create }] : []));
    const owned = [...this.#stored.owned, ...added].map((each) => ({
      ...each,
      label: this.pending(each.id)?.label ?? each.label,
    }));
    const tracked = new Map(this.#stored.tracked.map((each) => [each.id, each]));
    for (const { id, revision, label } of tracking) {
      const before = tracked.get(id);
      const number = typeof revision === 'number' ? revision : (before?.revision ?? 0);
      tracked.set(id, { id, revision: number, label: label ?? before?.label });
    }
    const kept = ({ id }: { id: string }): boolean => !this.pending(id)?.remove;
    return { owned: owned.filter(kept), tracked: [...tracked.values()].filter(kept) };
  }

  /** Each revision is fetched at most once, so the latest never changes under the hook. */
  async #fetch({ id, source }: SecretUri, revision?: number): Promise<Fetched> {
    const key = `${id} ${revision ?? 'latest'}`;
    const fetched =
      this.#fetched.get(key) ?? (await this.#context.ask('readSecret', { id, source, revision }));
    this.#fetched.set(key, fetched);
    this.#context.mask.hide(decodeContent(fetched.content));
    return fetched;
  }

  async #refuseTakenLabel(id: string, label: string): Promise<void> {
    if (((await this.idOf(label)) ?? id) !== id)
      throw new Error(`secret with label ${JSON.stringify(label)} already exists`);
  }
}

/** Charm frameworks match "not found". */
export function notFound(reference: string): Error {
  return new Error(`secret ${JSON.stringify(reference)} not found`);
}

function merged<Write extends { id: string }>(writes: Write[], write: Write): Write[] {
  const given = Object.entries(write).filter(([, value]) => value !== undefined);
  const earlier = writes.find(({ id }) => id === write.id);
  if (!earlier) return [...writes, write];
  return writes.map((each) => (each === earlier ? { ...earlier, ...Object.fromEntries(given) } : each));
}
