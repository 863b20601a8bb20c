import { agentTag } from './machine-directory.ts';
import { endSelected, type HostProcess, listProcesses } from './processes.ts';

export async function findAgent(directory: string): Promise<number | undefined> {
  return agentsOf(directory, await listProcesses())[0]?.pid;
}

/** Ends the agent alone, and leaves the processes that its hooks started. */
export function stopAgent(directory: string): Promise<void> {
  return endSelected((all) => agentsOf(directory, all));
}

/** Leaves out an agent's children, which carry its tag between their fork and their exec. */
function agentsOf(directory: string, all: HostProcess[]): HostProcess[] {
  const tagged = all.filter(({ tag }) => tag === agentTag(directory));
  return tagged.filter(({ parent }) => !tagged.some(({ pid }) => pid === parent));
}
