import { singletons } from '../../kernel/identity.ts';
import type { Key } from '../../kernel/store/collection.ts';

/** Set while the controller is being destroyed, so that it takes no new models. */
export const closure = singletons.key('closure') as Key<{ until: number }>;
