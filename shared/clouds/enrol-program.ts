import { enrolmentRoutes } from '../contract/api/routes/enrolment.ts';

/**
 * `node -e ENROL DIRECTORY` runs on a new machine. It trades the single-use token in the directory's `agent.json`
 * for a token that it generates. It retries for about ten minutes, until the controller accepts or refuses.
 */
export const ENROL = `
const fs = require('fs'), crypto = require('crypto');
const file = process.argv[1] + '/agent.json';
const config = JSON.parse(fs.readFileSync(file, 'utf8'));
const token = 'wisp_' + crypto.randomBytes(32).toString('base64url');
const body = JSON.stringify({ tokenHash: crypto.createHash('sha256').update(token).digest('hex') });
const headers = { authorization: 'Bearer ' + config.token, 'content-type': 'application/json' };
const attempt = (count) => new Promise((resolve, reject) => {
  const options = { method: 'POST', ca: config.caCert, headers, signal: AbortSignal.timeout(30000) };
  require(config.apiUrl.startsWith('https:') ? 'https' : 'http')
    .request(config.apiUrl + '${enrolmentRoutes.enrol.path}', options, (reply) => resolve(reply.resume().statusCode))
    .on('error', reject).end(body);
}).catch((error) => error.message || error.code).then((outcome) => {
  if (outcome === 200) return fs.writeFileSync(file, JSON.stringify({ ...config, token }, null, 2), { flush: true });
  if (outcome !== 401 && count < 70) return void setTimeout(attempt, Math.min(count * 500, 10000), count + 1);
  console.error('cannot enrol with ' + config.apiUrl + ': ' + (outcome === 401 ? 'the token is used up or has expired' : outcome));
  process.exit(1);
});
attempt(1);`;
