import type { Annotated } from '../../contract/api/schemas/layout.ts';
import { ModelCollection } from '../../kernel/store/collection.ts';

/** Notes on an application or a machine. Wisp keeps them for other tools, and never acts on them. */
interface Annotations {
  kind: Annotated;
  id: string;
  values: Record<string, string>;
}

/** Keyed by application name or machine id. The two cannot collide. */
export const annotations = new ModelCollection<Annotations>('data', 'annotations');
