// Programs for `node -e`, which a machine runs before it has an agent. They need nothing but Node.

import { routes } from '../api/routes/index.ts';

/**
 * Defines `send`, which gives the controller's reply, through a tunnel if the config has a `proxy`. With `caCert`, no
 * other authority is trusted. `sendAnyWay` turns to the proxy only if there is no direct answer, and says if it did.
 */
export const SEND = `
const send = ({ apiUrl, caCert, token, proxy }, path, body) => new Promise((resolve, reject) => {
  const open = (url, options) => {
    const request = require(url.startsWith('https:') ? 'https' : 'http').request(url, { ...options, agent: false, timeout: 20000 });
    return request.on('error', reject).on('timeout', () => request.destroy(new Error('it did not answer in 20s')));
  };
  const headers = { 'content-type': 'application/json', ...(token && { authorization: 'Bearer ' + token }) };
  const ask = (socket) => open(apiUrl + path, { method: body ? 'POST' : 'GET', ca: caCert, headers, socket })
    .on('response', resolve).end(body);
  if (!proxy) return ask();
  const { origin, username, password } = new URL(proxy), { hostname, port } = new URL(apiUrl);
  const host = hostname + ':' + (port || 443);
  const login = username && { 'proxy-authorization': 'Basic ' + Buffer.from(require('querystring').unescape(username + ':' + password)).toString('base64') };
  open(origin, { method: 'CONNECT', path: host, headers: { host, ...login } }).on('connect', ({ statusCode }, socket) => {
    if (statusCode === 200) return ask(socket);
    socket.destroy();
    reject(new Error('the proxy answered with HTTP ' + statusCode));
  }).end();
});
const sendAnyWay = ({ proxy, ...config }, path, body) => send(config, path, body).then((reply) => ({ reply }), (error) => {
  if (!proxy) throw error;
  return send({ ...config, proxy }, path, body).then((reply) => ({ reply, proxy }), (second) => {
    throw new Error((error.message || error.code) + '; through the proxy, ' + (second.message || second.code));
  });
});`;

const GET = `${SEND}
const read = (reply) => {
  if (reply.statusCode === 200) return require('stream/consumers').json(reply);
  throw new Error('it answered with HTTP ' + reply.resume().statusCode);
};
const fail = (what, error) => {
  console.error(what + ' (' + (error.message || error.code) + ')');
  process.exit(1);
};`;

/** What `REACH_CONTROLLER` prints if the controller answered only through the proxy. */
export const NEEDS_PROXY = 'needs-proxy';

/**
 * `PROXY=URL node -e REACH_CONTROLLER JSON`, with `{apiUrl, caCert, controllerUuid}`: fails unless that
 * controller answers. Other users could read a proxy's password in an argument.
 */
export const REACH_CONTROLLER = `${GET}
const config = { ...JSON.parse(process.argv[1]), proxy: process.env.PROXY };
sendAnyWay(config, '${routes.identity.path}').then(async ({ reply, proxy }) => {
  if ((await read(reply)).uuid !== config.controllerUuid) throw new Error('another controller answers there');
  if (proxy) console.log('${NEEDS_PROXY}');
}).catch((error) => fail('the host cannot reach the controller at ' + config.apiUrl, error));`;

/**
 * `node -e FETCH_AGENT DIRECTORY [TRIES]`: reads the directory's `agent.json`, and writes `agent.mjs` beside it once
 * its hash is right. By default it keeps trying for about ten minutes.
 */
export const FETCH_AGENT = `${GET}
const fs = require('fs');
const [directory, tries = 60] = process.argv.slice(1);
const config = JSON.parse(fs.readFileSync(directory + '/agent.json', 'utf8'));
const attempt = (count) => send(config, '${routes.agentProgram.path}').then(read).then(({ gzip, sha256 }) => {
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
