import { providerOf } from '../shared/clouds/registry.ts';
import type { CloudContext } from '../shared/features/context.ts';

/** For the functions that reach clouds. The bundles of the others leave out the clouds' clients. */
export const connectCloud: CloudContext['connectCloud'] = (access, context) =>
  providerOf({ cloudType: access.definition.type }).connect(access, { context, variables: process.env });
