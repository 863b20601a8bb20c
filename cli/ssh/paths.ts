import { isAbsolute } from 'node:path';

const REMOTE_PATH = /^((?:[^:/]*@)?(?:\d+|[a-z][a-z0-9-]*\/(?:\d+|leader))):(.*)$/s;

/** One source or destination of a copy. With no target, it is on this host. */
export interface CopyPath {
  target?: string;
  path: string;
}

export function copyPath(word: string): CopyPath {
  const [, target, path = ''] = REMOTE_PATH.exec(word) ?? [];
  if (target !== undefined) return { target, path };
  // With a directory in front, scp takes no name for a host's. An empty name must stay no file at all.
  return { path: word === '' || isAbsolute(word) ? word : `./${word}` };
}
