import type { Annotated } from '../../contract/api/schemas/layout.ts';
import { ModelCollection } from '../../kernel/store/collection.ts';

/** Notes on an application or a machine. Wisp keeps them for other tools, and never acts on them. */
export interface Annotations {
  kind: Annotated;
  id: string;
  values: Record<string, string>;
}

/** By application name or machine id, which cannot be mistaken for each other. */
export const annotations = new ModelCollection<Annotations>('data', 'annotations');
