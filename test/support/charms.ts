import { chmodSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { writeYaml } from '../../shared/contract/text/write-yaml.ts';

export interface CharmSpec {
  /** Keys of metadata.yaml other than `name`, such as `{ provides: { db: 'kv' } }`. */
  metadata?: Record<string, unknown>;
  /** The `options` of config.yaml. */
  options?: Record<string, unknown>;
  /** Shell scripts by hook name or shell pattern, such as `install` or `*-relation-broken`. The first match runs. */
  hooks?: Record<string, string>;
  /** A shell script that runs first in every hook. */
  all?: string;
  /** Further files, by path. Those that start with `#!` are executable. */
  files?: Record<string, string | Buffer>;
}

export interface HookRun {
  unit: string;
  hook: string;
  remoteUnit: string;
}

/**
 * Writes small shell charms into a temporary directory and reads back what they did.
 *
 * Scripts run under `set -e`, and may use:
 * - `$SHARED`, a directory that the test sees as `charms.shared`;
 * - `note KEY COMMAND...`, which saves the command's output (and error) for `charms.note(unit, key)`;
 * - `flag NAME`, true after `charms.raise(name)`, and `await_flag NAME`, which waits for that.
 */
export class Charms {
  readonly directory = mkdtempSync(join(tmpdir(), 'wisp-charms-'));
  readonly shared = join(this.directory, '.shared');

  constructor() {
    mkdirSync(this.shared);
  }

  /** Gives the charm's directory. */
  write(name: string, spec: CharmSpec = {}): string {
    const root = join(this.directory, name);
    const files = {
      'metadata.yaml': writeYaml({ name, summary: name, description: name, ...spec.metadata }),
      ...(spec.options && { 'config.yaml': writeYaml({ options: spec.options }) }),
      dispatch: this.#dispatch(spec),
      ...spec.files,
    };
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), content);
      if (content.slice(0, 2).toString() === '#!') chmodSync(join(root, path), 0o755);
    }
    return root;
  }

  /** Every hook that has started, failed ones too, in order. */
  runs(): HookRun[] {
    return (this.read('trace') ?? '')
      .split('\n')
      .slice(0, -1)
      .map((line) => {
        const [unit = '', hook = '', remoteUnit = ''] = line.split(' ');
        return { unit, hook, remoteUnit };
      });
  }

  /** One unit's hooks on one line: `install start db-relation-joined(store/0)`. */
  trace(unit: string): string {
    return this.runs()
      .filter((run) => run.unit === unit)
      .map(({ hook, remoteUnit }) => (remoteUnit ? `${hook}(${remoteUnit})` : hook))
      .join(' ');
  }

  /** What the unit last saved with `note`, without the final line break. */
  note(unit: string, key: string): string | undefined {
    return this.read(`${unit.replace('/', '-')}.${key}`)?.replace(/\n$/, '');
  }

  /** A file in `$SHARED`. */
  read(name: string): string | undefined {
    const path = join(this.shared, name);
    return existsSync(path) ? readFileSync(path, 'utf8') : undefined;
  }

  raise(flag: string): void {
    writeFileSync(join(this.shared, `flag.${flag}`), '');
  }

  lower(flag: string): void {
    rmSync(join(this.shared, `flag.${flag}`), { force: true });
  }

  dispose(): void {
    rmSync(this.directory, { recursive: true, force: true });
  }

  #dispatch({ all = '', hooks = {} }: CharmSpec): string {
    const cases = Object.entries(hooks).map(([pattern, script]) => `${pattern})\n${script}\n;;`);
    return `#!/bin/sh
set -e
SHARED='${this.shared}'
note() {
  note_file="$SHARED/\${JUJU_UNIT_NAME%/*}-\${JUJU_UNIT_NAME#*/}.$1"
  shift
  "$@" >"$note_file.new" 2>&1 || echo "exit $?" >>"$note_file.new"
  mv "$note_file.new" "$note_file"
}
flag() { [ -e "$SHARED/flag.$1" ]; }
await_flag() { until flag "$1"; do [ -d "$SHARED" ] || exit 1; sleep 0.05; done; }
echo "$JUJU_UNIT_NAME $JUJU_HOOK_NAME $JUJU_REMOTE_UNIT" >>"$SHARED/trace"
${all}
case "$JUJU_HOOK_NAME" in
${cases.join('\n')}
esac
`;
  }
}
