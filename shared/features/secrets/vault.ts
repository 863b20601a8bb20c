import type { SecretContent } from '../../contract/api/schemas/secret.ts';
import type { Change } from '../../kernel/change.ts';
import type { KeyedContext } from '../../kernel/context.ts';
import { type Sealed, seal, unseal } from '../../kernel/keys.ts';
import type { Key } from '../../kernel/store/collection.ts';
import { keyText } from '../../kernel/store/store.ts';
import { contents, revisionNotFound, type Secret } from '../../records/entities/secret.ts';

export function contentKey(model: string, secret: Secret, revision: number): Key<Sealed> {
  return contents.key(model, `${secret.key}#${revision}`);
}

/**
 * The only way to a model's secret content.
 * Each revision is encrypted and bound to its key, so it cannot be read under another.
 */
export class Vault {
  readonly change: Change;
  readonly model: string;
  readonly #controllerKey: string;

  constructor(change: Change, model: string, controllerKey: string) {
    this.change = change;
    this.model = model;
    this.#controllerKey = controllerKey;
  }

  async read(secret: Secret, revision: number): Promise<SecretContent> {
    const key = contentKey(this.model, secret, revision);
    const sealed = await this.change.get(key);
    if (!sealed || secret.discarded.includes(revision)) throw revisionNotFound(secret, revision);
    return JSON.parse(unseal(this.#controllerKey, keyText(key), sealed));
  }

  write(secret: Secret, revision: number, content: SecretContent): void {
    const key = contentKey(this.model, secret, revision);
    this.change.put(key, seal(this.#controllerKey, keyText(key), JSON.stringify(content)));
  }
}

export async function openVault(context: KeyedContext, change: Change, model: string): Promise<Vault> {
  return new Vault(change, model, await context.controllerKey());
}
