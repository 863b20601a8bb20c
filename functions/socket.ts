import { coreContext } from './context.ts';
import { createSocket } from './socket/router.ts';

export const handler = createSocket(coreContext('socket'));
