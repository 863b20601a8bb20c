import { routes } from '../../../shared/contract/api/routes/index.ts';
import { SECOND } from '../../../shared/contract/text/duration.ts';
import { Injected } from './faults.ts';

const NO_REPLY = { statusCode: Infinity };
const GATEWAY_ERROR = { statusCode: 500, body: '{"message":"Internal Server Error"}' };

/** Stands for `fetch` and the gateway, in front of the real router. */
export class Network {
  #world;

  constructor(world) {
    this.#world = world;
  }

  /** For the real client, which users and controllers have. */
  async fetch(url: URL, { method, headers, body, signal }) {
    const site = this.#world.sites.find((each) => each.url === url.origin);
    const query = Object.fromEntries(url.searchParams);
    const reply = await this.#exchange(site, method, url.pathname, {
      headers,
      body,
      queryStringParameters: query,
    });
    if (reply === NO_REPLY) throw new Injected('the connection was reset');
    signal.throwIfAborted();
    return { status: reply.statusCode, body: [Buffer.from(reply.body)] };
  }

  /** One try, for agents, whose calls are too many to pay for the real client. */
  call(site, token: string, route: string, input: object) {
    const { method, path } = routes[route];
    const fields = method === 'GET' ? { queryStringParameters: input } : { body: JSON.stringify(input) };
    const filled = path.replace(/\{(\w+)\}/g, (_, name) => input[name]);
    return this.#exchange(site, method, filled, { headers: { authorization: `Bearer ${token}` }, ...fields });
  }

  async #exchange(site, method: string, path: string, request: object) {
    const { clock, dice } = this.#world;
    const requestContext = { requestId: 'simulated', http: { method, path } };
    const event = { version: '2.0', rawPath: path, requestContext, ...request };
    const send = () =>
      site.invoke('api', event).catch((error) => {
        site.judgeError(error);
        return GATEWAY_ERROR;
      });
    await clock.sleep(dice.between(2, 30));
    if (site.faults.strikes('lost-request')) return NO_REPLY;
    // The client tries again at once, so the first copy may arrive after the second and after whatever follows it.
    if (site.faults.strikes('late-request')) {
      clock.spawn(send, dice.anyScale(5, 20 * SECOND));
      return NO_REPLY;
    }
    const reply = await send();
    return site.faults.strikes('lost-reply') ? NO_REPLY : reply;
  }
}
