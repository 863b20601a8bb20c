import { withoutDurations } from '../../shared/contract/text/duration.ts';
import { joinLines, print } from './print.ts';

/** Shows a changing state. */
export interface Progress {
  /** `now` is given on a terminal, where a line may hold a running clock. */
  show(render: (now?: number) => string[]): void;
  /** Takes a live display off the screen. */
  clear(): void;
}

export function isTerminal(): boolean {
  return process.stdout.isTTY === true && process.env.TERM !== 'dumb';
}

export async function startProgress(): Promise<Progress> {
  return isTerminal() ? liveProgress() : plainProgress();
}

/** Prints only what is new. A line that is indented twice belongs to the one before it. */
function plainProgress(): Progress {
  let shown = new Set<string>();
  return {
    show(render) {
      const blocks: string[][] = [];
      for (const line of render()) {
        if (line.startsWith('    ')) blocks.at(-1)?.push(line);
        else blocks.push([line]);
      }
      const contentOf = (block: string[]): string => withoutDurations(block.join('\n'));
      print(blocks.filter((block) => !shown.has(contentOf(block))).flat());
      shown = new Set(blocks.map(contentOf));
    },
    clear() {},
  };
}

async function liveProgress(): Promise<Progress> {
  const { createLogUpdate } = await import('log-update');
  // A terminal that was never given a size reports 0.
  process.stdout.columns ||= 80;
  process.stdout.rows ||= 24;
  const update = createLogUpdate(process.stdout, { showCursor: true });
  return {
    show: (render) => update(fitScreen(joinLines(render(Date.now())).trimEnd())),
    clear: () => update.clear(),
  };
}

/** The first lines matter most, and a display taller than the screen would lose them. */
function fitScreen(text: string): string {
  const lines = text.split('\n');
  let room = process.stdout.rows - 2;
  const fitting = lines.filter((line) => {
    room -= Math.max(1, Math.ceil(line.length / process.stdout.columns));
    return room >= 0;
  });
  const hidden = lines.length - fitting.length;
  return [...fitting, ...(hidden > 0 ? [`... and ${hidden} more lines`] : [])].join('\n');
}
