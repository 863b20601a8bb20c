// juju-exec as its caller runs it. It hands its arguments to the agent, and prints the answer.

import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { messageOf } from '../../shared/contract/errors.ts';

/** After the machine's directory, this argument makes the agent's program act as juju-exec. */
export const EXEC_VERB = 'juju-exec';

/** The output is in base64. */
export interface ExecReply {
  code: number;
  stdout: string;
  stderr: string;
}

/** In the machine's directory, so only its owner can connect. */
export function execSocketPath(directory: string): string {
  return join(directory, 'exec.sock');
}

export function refusal(cause: string, code = 1): ExecReply {
  return {
    code,
    stdout: '',
    stderr: Buffer.from(`ERROR cannot run juju-exec: ${cause}\n`).toString('base64'),
  };
}

/** Gives the exit code. */
export async function jujuExec(directory: string, args: string[]): Promise<number> {
  const { code, ...printed } = await ask(directory, args);
  for (const stream of ['stdout', 'stderr'] as const)
    await new Promise((written) => process[stream].write(printed[stream], 'base64', written));
  return code;
}

async function ask(directory: string, args: string[]): Promise<ExecReply> {
  // The command would wait for the hook, and the hook for the command.
  if (process.env.JUJU_CONTEXT_ID)
    return refusal(
      'it was called from within a hook; a daemon that a hook starts must unset JUJU_CONTEXT_ID',
      2,
    );
  try {
    const answer = await text(connect(execSocketPath(directory)).end(JSON.stringify(args)));
    return answer ? JSON.parse(answer) : refusal('the agent stopped before the command ended');
  } catch (error) {
    return refusal(`the agent does not answer (${messageOf(error)})`);
  }
}
