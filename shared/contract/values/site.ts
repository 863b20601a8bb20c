// What a model's settings say of the site that its machines are on. The names, defaults and fallbacks are Juju's.

import type { ConfigValues } from '../api/schemas/charm.ts';
import { hasProxy, type Proxies, withScheme } from './proxy.ts';

export const DEFAULT_NO_PROXY = '127.0.0.1,localhost,::1';

export interface Site {
  /** The `http-proxy` family, which every program is given. */
  systemProxies: Proxies;
  /** The `juju-http-proxy` family, which a charm uses where it sees fit. */
  charmProxies: Proxies;
  /** Whichever of those is set. A machine uses it for its own downloads. */
  proxies: Proxies;
  aptProxies: Proxies;
  aptMirror: string;
  snap: { http: string; https: string; store: string; storeUrl: string; assertions: string };
  /** Each is undefined unless the model sets it. */
  update: boolean | undefined;
  upgrade: boolean | undefined;
}

export function readSite(config: ConfigValues): Site {
  const text = (name: string, fallback = ''): string => String(config[name] ?? fallback);
  const flag = (name: string): boolean | undefined => (name in config ? config[name] === true : undefined);
  const family = (prefix: string): Proxies => ({
    http: text(`${prefix}http-proxy`),
    https: text(`${prefix}https-proxy`),
    ftp: text(`${prefix}ftp-proxy`),
    except: text(`${prefix}no-proxy`, DEFAULT_NO_PROXY),
  });
  const [systemProxies, charmProxies, apt] = [family(''), family('juju-'), family('apt-')];
  const proxies = hasProxy(systemProxies) ? systemProxies : charmProxies;
  return {
    systemProxies,
    charmProxies,
    proxies,
    aptProxies: {
      http: withScheme(apt.http || proxies.http),
      https: withScheme(apt.https || proxies.https),
      ftp: withScheme(apt.ftp || proxies.ftp),
      except: text('apt-no-proxy') || proxies.except,
    },
    aptMirror: text('apt-mirror'),
    snap: {
      http: text('snap-http-proxy'),
      https: text('snap-https-proxy'),
      store: text('snap-store-proxy'),
      storeUrl: text('snap-store-proxy-url'),
      // An assertion is signed as text with plain line feeds.
      assertions: text('snap-store-assertions').replaceAll('\r\n', '\n').trim(),
    },
    update: flag('enable-os-refresh-update'),
    upgrade: flag('enable-os-upgrade'),
  };
}
