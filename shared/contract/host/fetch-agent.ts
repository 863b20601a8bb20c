// Programs for `node -e`, which a machine runs before it has an agent. They need nothing but Node.

import { routes } from '../api/routes/index.ts';

/** With `caCert`, no other authority is trusted. */
const GET = `
const get = ({ apiUrl, caCert, token }, path) => new Promise((resolve, reject) => {
  const headers = token ? { authorization: 'Bearer ' + token } : {};
  const options = { ca: caCert, headers, timeout: 20000 };
  const request = require(apiUrl.startsWith('https:') ? 'https' : 'http').get(apiUrl + path, options, (reply) => {
    if (reply.statusCode === 200) return resolve(require('stream/consumers').json(reply));
    reply.resume();
    reject(new Error('it answered with HTTP ' + reply.statusCode));
  });
  request.on('error', reject).on('timeout', () => request.destroy(new Error('it did not answer in 20s')));
});
const fail = (what, error) => {
  console.error(what + ' (' + (error.message || error.code) + ')');
  process.exit(1);
};`;

/** `node -e REACH_CONTROLLER JSON`, with `{apiUrl, caCert, controllerUuid}`: fails unless that controller answers. */
export const REACH_CONTROLLER = `${GET}
const config = JSON.parse(process.argv[1]);
get(config, '${routes.identity.path}').then(({ uuid }) => {
  if (uuid !== config.controllerUuid) throw new Error('another controller answers there');
}).catch((error) => fail('the host cannot reach the controller at ' + config.apiUrl, error));`;

/**
 * `node -e FETCH_AGENT DIRECTORY [TRIES]`: reads the directory's `agent.json`, and writes `agent.mjs` beside it once
 * its hash is right. By default it keeps trying for about ten minutes.
 */
export const FETCH_AGENT = `${GET}
const fs = require('fs');
const [directory, tries = 60] = process.argv.slice(1);
const config = JSON.parse(fs.readFileSync(directory + '/agent.json', 'utf8'));
const attempt = (count) => get(config, '${routes.agentProgram.path}').then(({ gzip, sha256 }) => {
  const program = require('zlib').gunzipSync(Buffer.from(gzip, 'base64'));
  const found = require('crypto').createHash('sha256').update(program).digest('hex');
  if (found !== sha256) throw new Error('its SHA-256 hash is ' + found + ', not ' + sha256);
  fs.writeFileSync(directory + '/agent.mjs.new', program, { flush: true });
  fs.renameSync(directory + '/agent.mjs.new', directory + '/agent.mjs');
}).catch((error) => {
  if (count >= Number(tries)) fail('the agent could not be fetched from ' + config.apiUrl, error);
  setTimeout(attempt, Math.min(count * 500, 10000), count + 1);
});
attempt(1);`;
