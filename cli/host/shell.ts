import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';
import { hasCode } from '../../shared/contract/errors.ts';
import { cutToLast } from '../../shared/contract/text/cut.ts';
import { CommandError } from '../errors.ts';
import { formatTarget, isThisHost, type SshTarget, sshArguments } from './target.ts';

const SSH_FAILED = 255;
const SSH_OPTIONS = ['RemoteCommand=none', 'ConnectTimeout=30', 'ServerAliveInterval=15'];
const LINES_KEPT = 50;
const CONNECTION = /^wisp-connection (\S+)/m;
/**
 * Prints `SSH_CONNECTION` first, as sudo would drop it. sudo can ask for a password only without SSH, where it
 * has a terminal.
 */
const BECOME_ROOT =
  'echo "wisp-connection $SSH_CONNECTION"; if [ "$(id -u)" = 0 ]; then exec sh; else exec sudo sh; fi';

/** The shell ended in the middle of a step. Its message is what the step printed. */
export class StepFailure extends Error {
  override readonly name = 'StepFailure';
  readonly status: number | null;

  constructor(output: string, status: number | null) {
    super(output || 'the connection to the host ended');
    this.status = status;
  }

  /** Whether the shell ended by itself, and so has undone its steps. */
  get isUndone(): boolean {
    return this.status !== null && this.status !== SSH_FAILED;
  }
}

/**
 * One root shell on a host, for a whole enrolment. So the user logs in once, and if this client dies, the shell
 * sees its input end and undoes its steps.
 */
export class HostShell {
  /** This client's address, as the host sees it. */
  clientAddress: string | undefined;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #lines: AsyncIterator<string>;
  readonly #ended: Promise<number | null>;
  readonly #doneLine = randomUUID();
  #complaints = '';

  static async open(target: SshTarget): Promise<HostShell> {
    const shell = new HostShell(target);
    try {
      shell.clientAddress = CONNECTION.exec(await shell.run(':'))?.[1];
      return shell;
    } catch (error) {
      throw error instanceof StepFailure ? loginFailure(target, error) : error;
    }
  }

  private constructor(target: SshTarget) {
    const options = ['-T', ...SSH_OPTIONS.flatMap((option) => ['-o', option])];
    this.#child = isThisHost(target)
      ? spawn('/bin/sh', ['-c', BECOME_ROOT], { env: { ...process.env, SSH_CONNECTION: '' } })
      : spawn('ssh', [...sshArguments(target, options), `sh -c '${BECOME_ROOT}'`]);
    this.#lines = createInterface({ input: this.#child.stdout })[Symbol.asyncIterator]();
    this.#child.stdin.on('error', () => {});
    this.#child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#complaints = cutToLast(this.#complaints + text, 4000);
    });
    this.#ended = new Promise((resolve) => {
      this.#child.on('close', resolve).on('error', (error) => {
        this.#complaints = hasCode(error, 'ENOENT') ? 'ssh is not installed here' : error.message;
        resolve(SSH_FAILED);
      });
    });
  }

  /** Gives what the step printed. Variables and traps last from one step to the next. */
  async run(step: string): Promise<string> {
    this.#child.stdin.write(`{\n${step}\n} </dev/null 2>&1\necho; echo ${this.#doneLine}\n`);
    let output: string[] = [];
    for (let line = await this.#lines.next(); !line.done; line = await this.#lines.next()) {
      if (line.value === this.#doneLine) {
        this.#complaints = '';
        return output.join('\n').trim();
      }
      output = [...output.slice(-LINES_KEPT), line.value];
    }
    const status = await this.#ended;
    const said = [...output.filter((line) => !line.startsWith('wisp-connection')), this.#complaints];
    throw new StepFailure(said.join('\n').replaceAll('\r', '').trim(), status);
  }

  async close(): Promise<void> {
    this.#child.stdin.end();
    await this.#ended;
  }
}

function loginFailure(target: SshTarget, { message, status }: StepFailure): CommandError {
  const name = formatTarget(target);
  if (status !== SSH_FAILED) {
    const hint = 'Log in as root, or as a user who may use sudo without a password.';
    return new CommandError(`there is no root shell on ${name}: ${message}`, hint);
  }
  const hint = `Check that "ssh ${sshArguments(target)
    .filter((word) => word !== '--')
    .join(' ')}" logs in.`;
  return new CommandError(`SSH to ${name} failed: ${message}`, hint);
}
