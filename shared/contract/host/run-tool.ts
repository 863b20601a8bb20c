import { execFile } from 'node:child_process';
import { SYSTEM_PATH } from './machine-directory.ts';

/** Gives what the program printed. Its error has the program's first line of complaint, and its exit code as `code`. */
export function runTool(program: string, ...args: string[]): Promise<string> {
  const env = { PATH: SYSTEM_PATH.join(':'), LC_ALL: 'C' };
  return new Promise((resolve, reject) => {
    execFile(program, args, { env }, (error, output, complaint) => {
      if (!error) return resolve(output.trim());
      const cause = error.code === 'ENOENT' ? `${program} is not installed` : complaint.trim().split('\n')[0];
      reject(Object.assign(new Error(cause || error.message), { code: error.code }));
    });
  });
}
