/** Made when first needed: it is slow to make, and an agent's requests never use it. */
let collator: Intl.Collator | undefined;

/** Orders `db/2` before `db/10`. */
export function compareNames(left: string, right: string): number {
  collator ??= new Intl.Collator('en', { numeric: true });
  return collator.compare(left, right);
}
