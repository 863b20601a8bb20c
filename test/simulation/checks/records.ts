import { decode } from '../../../shared/kernel/store/collection.ts';

/** One model as it is stored at this instant, with what its users have asked for. */
export class ModelRecords {
  /** The model's own record. */
  record;
  /** Each as `KIND ID`. These hold what was sent, whether or not it arrived. */
  askedToRemove = new Set();
  askedToDestroyData = new Set();
  /** Resource ids. */
  forgotten = new Set();
  kept = new Set();
  /** For each volume, every `KIND ID` whose removal could take its data. */
  holders = new Map();
  /** Each stamp and removal that was ever stored, after the `KIND ID` that held it. */
  stored = new Set();
  /** For each unit that there ever was, when its application was made. */
  bornInto = new Map();
  #kinds = new Map();

  constructor(uuid: string) {
    this.uuid = uuid;
  }

  /** The records of one kind, by id. */
  of(kind: string) {
    if (!this.#kinds.has(kind)) this.#kinds.set(kind, new Map());
    return this.#kinds.get(kind);
  }

  all(kind: string) {
    return [...this.of(kind).values()];
  }

  get outcome() {
    return this.record.destruction?.outcome;
  }
}

/** Follows a table's commits, so that checks see one instant and share no reading code with the controller. */
export class Records {
  #items = new Map();
  #models = new Map<string, ModelRecords>();

  model(uuid: string) {
    if (!this.#models.has(uuid)) this.#models.set(uuid, new ModelRecords(uuid));
    return this.#models.get(uuid);
  }

  get models() {
    return [...this.#models.values()];
  }

  has(pk: string, sk: string) {
    return this.#items.has(`${pk} ${sk}`);
  }

  everything() {
    return [...this.#items.values()].map((item) => ({ pk: item.pk, sk: item.sk, value: decode(item) }));
  }

  /** Gives the changes to records that belong to a model. */
  apply(changes) {
    return changes.flatMap(({ key: { pk, sk }, item }) => {
      if (item) this.#items.set(`${pk} ${sk}`, item);
      else this.#items.delete(`${pk} ${sk}`);
      const [, uuid] = /^(?:model|data|resources)#(.+)/.exec(pk) ?? [];
      if (!uuid && pk !== 'models') return [];
      const model = this.model(uuid ?? sk);
      const [, kind, id] = uuid ? /^([^#]*)#?(.*)/.exec(sk) : [sk, 'model', sk];
      const [before, after] = [model.of(kind).get(id), item && decode(item)];
      if (item) model.of(kind).set(id, after);
      else model.of(kind).delete(id);
      if (!uuid) model.record = after;
      // One commit may end a terminated SAAS and give its name to another.
      if (kind === 'proxy' && before && after && before.id !== after.id)
        return [
          { model, kind, id, before },
          { model, kind, id, after },
        ];
      return before || after ? [{ model, kind, id, before, after }] : [];
    });
  }
}
