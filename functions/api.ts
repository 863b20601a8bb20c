import { createApi } from './api/router.ts';
import { keyedContext, secret, variable } from './context.ts';

export const handler = createApi({
  ...keyedContext('api'),
  connectCloud: () => Promise.reject(new Error('only the cloud-api function reaches clouds')),
  adminSecret: secret('adminSecret'),
  socketUrl: variable('socketUrl'),
});
