import { HOST, JUJU } from '../host-paths.ts';

/** Where Juju mounts storage that declares no location. */
export const STORAGE_ROOT = `${JUJU.root}/storage`;

/** The kernel's trees, and those that an agent deletes from. No storage goes in one, or over one. */
const RESERVED_TREES = ['/dev', '/proc', '/sys', '/run/wisp', '/run/systemd', JUJU.root, HOST.root];
/** A machine would not survive having one of these hidden, though storage may go beneath them. */
const SYSTEM_DIRECTORY = /^(\/(boot|etc|etc\/systemd|home|root|usr)|(\/usr(\/local)?)?\/(s?bin|lib|lib64))$/;

export function isWithin(path: string, directory: string): boolean {
  return `${path}/`.startsWith(directory.replace(/\/?$/, '/'));
}

export function overlap(left: string, right: string): boolean {
  return isWithin(left, right) || isWithin(right, left);
}

/** The path must be absolute and normalised. */
export function isSystemPath(path: string): boolean {
  return SYSTEM_DIRECTORY.test(path) || RESERVED_TREES.some((tree) => overlap(path, tree));
}
