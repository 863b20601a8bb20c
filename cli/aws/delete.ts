import { SECOND } from '../../shared/contract/text/duration.ts';
import { CommandError } from '../errors.ts';
import { print } from '../output/print.ts';
import { interruptible, poll } from '../waiting.ts';
import type { Account, StackState } from './account.ts';

/** Also follows a deletion that is under way. */
export async function deleteStack(account: Account, stack: StackState): Promise<void> {
  if (stack.status === 'DELETE_COMPLETE') return;
  await account.startDeleting(stack);
  print(`Deleting stack ${stack.name}. This takes a few minutes.`);
  await interruptible(async (signal) => {
    for await (const now of poll(() => account.requireStack(stack.id), signal, 5 * SECOND)) {
      if (now.status === 'DELETE_COMPLETE') return;
      if (now.status === 'DELETE_FAILED') {
        throw new CommandError(
          `stack ${stack.name} was not deleted: ${now.reason}`,
          'Clear the cause and repeat the command.',
        );
      }
    }
    throw new CommandError('it was interrupted', 'CloudFormation goes on. Repeat the command to follow it.');
  });
}
