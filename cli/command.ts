import type { Command } from 'commander';

export interface CommandSpec {
  name: string;
  aliases?: string[];
  /** Completes "cannot ..." in its errors. */
  action: string;
  summary: string;
  details?: string;
  /** Its `key=value` arguments are a secret's content, and so may hold bytes that are not UTF-8. */
  takesBytes?: true;
  /** Each without the leading `wisp`. */
  examples: [string, ...string[]];
}

const specs = new WeakMap<Command, CommandSpec>();

export function defineCommand(program: Command, spec: CommandSpec): Command {
  const sentence = `${spec.summary.charAt(0).toUpperCase()}${spec.summary.slice(1)}.`;
  const examples = spec.examples.map((example) => `  wisp ${example}`);
  const command = program
    .command(spec.name)
    .aliases(spec.aliases ?? [])
    .summary(spec.summary)
    .description(spec.details ? `${sentence} ${spec.details}` : sentence)
    .addHelpText('after', ['', examples.length > 1 ? 'Examples:' : 'Example:', ...examples].join('\n'));
  specs.set(command, spec);
  return command;
}

export function takesBytes(command: Command): boolean {
  return specs.get(command)?.takesBytes ?? false;
}

export function actionOf(command: Command): string {
  return specs.get(command)?.action ?? `run ${command.name()}`;
}
