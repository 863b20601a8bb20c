// The formats of the files under /proc/PID.

/** Gives undefined for a process that has ended. */
export function parseStat(stat: string): { parent: number; session: number } | undefined {
  const fields = fieldsAfterName(stat);
  const [state, parent, , session] = fields;
  // A zombie with other threads still holds its files and ports.
  const ended = (state === 'Z' || state === 'X') && Number(fields[17]) <= 1;
  return !state || ended ? undefined : { parent: Number(parent), session: Number(session) };
}

/** In clock ticks since the kernel booted. */
export function parseStartTime(stat: string): string {
  return fieldsAfterName(stat)[19] ?? '';
}

/** The command's name, in parentheses, may hold any character. */
function fieldsAfterName(stat: string): string[] {
  return stat.slice(stat.lastIndexOf(')') + 2).split(' ');
}

export function variableIn(environ: string, name: string): string | undefined {
  return environ
    .split('\0')
    .find((entry) => entry.startsWith(`${name}=`))
    ?.slice(name.length + 1);
}

/** The process tag that a file descriptor carries, if its `link` in /proc leads to a deleted tag file. */
export function deletedTag(link: string): string | undefined {
  return /^(.*\.mark) \(deleted\)$/s.exec(link)?.[1];
}
