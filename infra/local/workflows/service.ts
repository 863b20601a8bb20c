import { randomUUID } from 'node:crypto';
import type { DescribeExecutionInput, StartExecutionInput, StopExecutionInput } from '@aws-sdk/client-sfn';
import { parseJson } from '../../../shared/contract/text/json.ts';
import { type Needs, type Service, ServiceError } from '../service.ts';
import { type Executions, MAX_DATA_BYTES } from './executions.ts';

/** The names that AWS also accepts when a machine logs. */
const EXECUTION_NAME = /^[\w-]{1,80}$/;

export function workflowService(executions: Executions): Service {
  return {
    async StartExecution(request: StartExecutionInput, needs: Needs): Promise<object> {
      const { stateMachineArn = '', name = randomUUID(), input = '{}' } = request;
      needs('states:StartExecution', stateMachineArn);
      if (!EXECUTION_NAME.test(name)) throw new ServiceError('InvalidName', `Invalid Name: '${name}'`);
      checkInput(input);
      const arn = `${stateMachineArn.replace(':stateMachine:', ':execution:')}:${name}`;
      const { startedAt } = await executions.start(stateMachineArn, arn, input);
      return { executionArn: arn, startDate: epochSeconds(startedAt) };
    },
    async DescribeExecution({ executionArn = '' }: DescribeExecutionInput, needs: Needs): Promise<object> {
      needs('states:DescribeExecution', executionArn);
      const { machineArn, status, input, data, error, cause, startedAt, stoppedAt } =
        await executions.describe(executionArn);
      return {
        executionArn,
        stateMachineArn: machineArn,
        name: executionArn.split(':').at(-1),
        status,
        input,
        output: status === 'SUCCEEDED' ? JSON.stringify(data) : undefined,
        error,
        cause,
        startDate: epochSeconds(startedAt),
        stopDate: epochSeconds(stoppedAt),
      };
    },
    async StopExecution(
      { executionArn = '', error, cause }: StopExecutionInput,
      needs: Needs,
    ): Promise<object> {
      needs('states:StopExecution', executionArn);
      return { stopDate: epochSeconds((await executions.stop(executionArn, error, cause)).stoppedAt) };
    },
  };
}

function checkInput(input: string): void {
  if (Buffer.byteLength(input) > MAX_DATA_BYTES) {
    throw new ServiceError('ValidationException', `The input is at most ${MAX_DATA_BYTES} bytes`);
  }
  if (parseJson(input) === undefined) {
    throw new ServiceError('InvalidExecutionInput', 'The input is not JSON');
  }
}

function epochSeconds(milliseconds: number | undefined): number | undefined {
  return milliseconds && milliseconds / 1000;
}
