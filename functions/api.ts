import { createApi } from './api/router.ts';
import { keyedContext, secret, variable } from './context.ts';

export const handler = createApi({
  ...keyedContext('api'),
  clouds: {},
  adminSecret: secret('adminSecret'),
  socketUrl: variable('socketUrl'),
});
