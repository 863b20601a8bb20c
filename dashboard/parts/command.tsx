import type { VNode } from 'preact';
import { useContext, useState } from 'preact/hooks';
import { Session } from '../data/session.ts';

export function Commands({ commands }: { commands: string[] }): VNode {
  return (
    <ul class="commands">
      {commands.map((command) => (
        <Command key={command} command={command} />
      ))}
    </ul>
  );
}

export function LeftoverCommands({ id }: { id: string }): VNode {
  const { controller } = useContext(Session);
  return (
    <Commands commands={['retry', 'forget'].map((verb) => `wisp ${verb}-leftover ${id} -c ${controller}`)} />
  );
}

function Command({ command }: { command: string }): VNode {
  const [outcome, setOutcome] = useState<string>();
  const copy = (): Promise<void> =>
    navigator.clipboard.writeText(command).then(
      () => setOutcome('Copied'),
      () => setOutcome('Not allowed'),
    );
  return (
    <li>
      <code>
        {command.split(/( )/).map((word) => (word === ' ' ? word : <span key={word}>{word}</span>))}
      </code>
      <button type="button" aria-live="polite" onClick={copy} onBlur={() => setOutcome(undefined)}>
        {outcome ?? 'Copy'}
        <span class="unseen"> {command}</span>
      </button>
    </li>
  );
}
