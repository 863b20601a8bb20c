import type { VNode } from 'preact';
import { useContext, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { healthOf } from '../../shared/contract/health/health.ts';
import type { Inventory, Unit } from '../../shared/contract/health/inventory.ts';
import { WATCHING } from '../data/pace.ts';
import { usePoll } from '../data/polling.ts';
import { Session } from '../data/session.ts';
import { type LogLine, readUnitLog } from '../data/unit-log.ts';
import { Commands } from '../parts/command.tsx';
import { Facts } from '../parts/layout.tsx';
import { Loaded } from '../parts/page.tsx';
import { StatusAndMessage } from '../parts/status.tsx';
import { Clock, when } from '../parts/time.tsx';
import { hrefWithDetail } from '../place.ts';

export function UnitDetail({ inventory, unit }: { inventory: Inventory; unit: Unit }): VNode {
  const { controller } = useContext(Session);
  const { id, status, application, machine } = unit;
  const agent = healthOf({ ...status['juju-status'], life: undefined });
  const model = inventory.status.model.name;
  return (
    <>
      <Facts
        of={{
          Since: when(status['workload-status'].since),
          ...(agent.tone === 'fault'
            ? { Workload: <StatusAndMessage health={healthOf(status['workload-status'])} /> }
            : { Agent: <StatusAndMessage health={agent} /> }),
          Application: (
            <>
              <a href={hrefWithDetail({ kind: 'application', id: application })}>{application}</a>{' '}
              {status.leader && <span class="tag">leader</span>}
            </>
          ),
          'Runs on': machine && (
            <a href={hrefWithDetail({ kind: 'machine', id: machine })}>machine {machine}</a>
          ),
          Pod: status['provider-id'],
          Address: status['public-address'] ?? status.address,
          Ports: status['open-ports']?.join(', '),
          'Upgrading from': status['upgrading-from'],
        }}
      />
      <section>
        <h3>Recent log</h3>
        <RecentLog model={model} unit={id} />
        <Commands commands={[`wisp debug-log -m ${controller}:${model} --include ${id} --replay`]} />
      </section>
    </>
  );
}

function RecentLog({ model, unit }: { model: string; unit: string }): VNode {
  // The cursor moves with each reading, and would make a silent log look busy.
  const follow = useRef<string | undefined>(undefined);
  const reading = usePoll<LogLine[]>({
    async read(client, lines) {
      const previous = lines && follow.current ? { lines, follow: follow.current } : undefined;
      const log = await readUnitLog(client, { model, unit }, previous);
      follow.current = log.follow;
      return log.lines;
    },
    shortestPause: () => WATCHING,
  });
  return (
    <Loaded reading={reading} brief>
      {(lines) => (lines.length > 0 ? <Log lines={lines} /> : <p class="muted">No recent lines.</p>)}
    </Loaded>
  );
}

/** Keeps to the newest line, unless the reader has scrolled back. */
function Log({ lines }: { lines: LogLine[] }): VNode {
  const box = useRef<HTMLDivElement>(null);
  const [following, setFollowing] = useState(true);
  useLayoutEffect(() => {
    if (following) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [lines]);
  return (
    <div
      class="log"
      role="log"
      aria-label="Recent log"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
      tabIndex={0}
      ref={box}
      onScroll={({ currentTarget: { scrollTop, clientHeight, scrollHeight } }) =>
        setFollowing(scrollTop + clientHeight >= scrollHeight - 2)
      }
    >
      {lines.map(({ id, time, level, source, message }) => (
        <div key={id}>
          <span class="origin">
            <Clock time={time} /> <span class={`level ${level}`}>{level}</span> {source}
          </span>{' '}
          <span class="message">{message}</span>
        </div>
      ))}
    </div>
  );
}
