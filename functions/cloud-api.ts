import { createApi } from './api/router.ts';
import { connectCloud } from './clouds.ts';
import { keyedContext } from './context.ts';

// Serves the routes that ask a cloud something before they answer. A slow cloud then holds up no agent's poll.

export const handler = createApi({
  ...keyedContext('cloud-api'),
  connectCloud,
  adminSecret: () => Promise.reject(new Error('only the api function registers users')),
});
