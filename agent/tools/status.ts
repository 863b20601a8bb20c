import { settableStatus } from '../../shared/contract/api/schemas/hook.ts';
import { LIMITS } from '../../shared/contract/limits.ts';
import { withSortedKeys } from '../../shared/contract/text/order.ts';
import { quote } from '../../shared/contract/text/words.ts';
import { type Tool, UsageError } from './tool.ts';

interface Status {
  status: string;
  message: string;
}

export const statusSet: Tool = {
  usage: '[--application] maintenance|waiting|blocked|active [MESSAGE]',
  options: { application: { type: 'boolean' } },
  mostArguments: 2,
  bytes: 'message',
  async run(context, { args: [name, text = ''], flags }): Promise<void> {
    const status = settableStatus.safeParse(name).data;
    if (!status) {
      throw new UsageError(
        `invalid status ${quote(name)}, expected one of [${settableStatus.options.join(' ')}]`,
      );
    }
    const application = flags.has('application');
    // Charms put errors of any length here, and failing the hook would hide them.
    const message = context.mask.apply(text, LIMITS.messageLength);
    await context.turns.take(undefined, async () => {
      if (application) await context.requireLeadership();
      const field = application ? 'applicationStatus' : 'status';
      const current = context.hook[field];
      // Charms set their status again in every hook, which must cost no request.
      if (current?.status === status && current.message === message) return;
      await context.ask('setStatus', { application, status, message });
      context.hook[field] = { status, message };
    });
  },
};

export const statusGet: Tool = {
  usage: '[--include-data] [--application]',
  options: { application: { type: 'boolean' }, 'include-data': { type: 'boolean' } },
  mostArguments: 0,
  async run(context, { flags, values }): Promise<unknown> {
    const withData = flags.has('include-data');
    const plain = !withData && (values.get('format') ?? 'smart') === 'smart';
    const describe = ({ status, message }: Status): object =>
      withData ? { message, status, 'status-data': {} } : { status };
    if (!flags.has('application')) return plain ? context.hook.status.status : describe(context.hook.status);
    await context.requireLeadership();
    const report = await context.ask('applicationStatus', {});
    if (plain) return report.status;
    const units = Object.fromEntries(
      Object.entries(report.units).map(([unit, status]) => [unit, describe(status)]),
    );
    return withSortedKeys({ 'application-status': { ...describe(report), units } });
  },
};

export const applicationVersionSet: Tool = {
  usage: 'VERSION',
  mostArguments: 1,
  run({ writes, mask }, { args: [workloadVersion] }): void {
    if (workloadVersion === undefined) throw new UsageError('no version specified');
    if (workloadVersion.length > LIMITS.messageLength) {
      throw new Error(`a version is at most ${LIMITS.messageLength} characters`);
    }
    writes.change({ workloadVersion: mask.apply(workloadVersion, LIMITS.messageLength) });
  },
};
