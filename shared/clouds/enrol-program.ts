import { enrolmentRoutes } from '../contract/api/routes/enrolment.ts';
import { SEND } from '../contract/host/fetch-agent.ts';

/**
 * `node -e ENROL DIRECTORY` runs on a new machine. It trades the single-use token in the directory's `agent.json`
 * for a token that it generates, and keeps the file's `proxy` only if it needed that. It retries for ten minutes or
 * more, until the controller accepts or refuses.
 */
export const ENROL = `${SEND}
const fs = require('fs'), crypto = require('crypto');
const file = process.argv[1] + '/agent.json';
const config = JSON.parse(fs.readFileSync(file, 'utf8'));
const token = 'wisp_' + crypto.randomBytes(32).toString('base64url');
const body = JSON.stringify({ tokenHash: crypto.createHash('sha256').update(token).digest('hex') });
const attempt = (count) => sendAnyWay(config, '${enrolmentRoutes.enrol.path}', body).then(
  ({ reply, proxy }) => ({ outcome: reply.resume().statusCode, proxy }),
  (error) => ({ outcome: error.message || error.code }),
).then(({ outcome, proxy }) => {
  if (outcome === 200) return fs.writeFileSync(file, JSON.stringify({ ...config, token, proxy }, null, 2), { flush: true });
  if (outcome !== 401 && count < 70) return void setTimeout(attempt, Math.min(count * 500, 10000), count + 1);
  console.error('cannot enrol with ' + config.apiUrl + ': ' + (outcome === 401 ? 'the token is used up or has expired' : outcome));
  process.exit(1);
});
attempt(1);`;
