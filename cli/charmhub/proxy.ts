import { isLoopback, networkFault } from '../../shared/contract/http.ts';
import { parseProxy } from '../../shared/contract/values/proxy.ts';

/** `fetch`, through the proxy that the environment names for the URL. As in Juju, loopback is reached directly. */
export async function fetchByProxy(url: string, request: RequestInit): Promise<Response> {
  const target = new URL(url);
  const name = target.protocol === 'https:' ? 'https_proxy' : 'http_proxy';
  if (variable(name) === '' || isLoopback(target)) return fetch(url, request);
  const proxy = parseProxy(variable(name));
  // The value is left out of both errors, since it may hold a password.
  if (!proxy) throw new Error(`${name} is not the URL of a proxy`);
  const undici = (await import('undici')).default;
  const dispatcher = new undici.EnvHttpProxyAgent({
    httpProxy: proxy.href,
    httpsProxy: proxy.href,
    noProxy: variable('no_proxy'),
    // Most proxies allow a tunnel only to port 443.
    proxyTunnel: false,
  });
  // Node's own `fetch` is another release of undici, and may not work with this one's dispatcher.
  const send = undici.fetch as (url: string, request: object) => Promise<Response>;
  return send(url, { ...request, dispatcher }).catch((error) => {
    throw new Error(`${networkFault(error)}, with ${name} set to ${proxy.host}`);
  });
}

function variable(name: string): string {
  return process.env[name] || process.env[name.toUpperCase()] || '';
}
