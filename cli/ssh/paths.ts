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
  // `./` stops scp from reading `a:b` as a host. An empty word stays empty, or it would name the working directory.
  return { path: word === '' || isAbsolute(word) ? word : `./${word}` };
}
