import { messageOf } from '../../contract/errors.ts';
import { errorName } from '../../kernel/sdk-errors.ts';
import { ProvisioningError } from '../cloud.ts';

/** Errors that clear by themselves, or once the credential is fixed. A new group may be "not found". */
const PASSING =
  /^(InvalidGroup\.NotFound|InvalidSecurityGroupID\.NotFound|AuthFailure|PendingVerification|Request.*|.*Throttl.*|Idempotent.*)$/;

/** Middleware that names the call and the code, and drops the rest of a message, which may quote the signed request. */
export function explainErrors<Input, Output>(
  next: (input: Input) => Promise<Output>,
  { commandName = '' }: { commandName?: string },
): (input: Input) => Promise<Output> {
  return (input) =>
    next(input).catch((error: unknown) => {
      if (!(error instanceof Error)) throw error;
      const [cause] = error.message.split(/\n| Encoded authorization failure message/);
      const code = 'code' in error ? error.code : error.name;
      error.message = `${commandName.replace(/Command$/, '')} failed with ${code}${cause ? `: ${cause}` : ''}`;
      throw error;
    });
}

/** Rethrows a create request's error, as a `ProvisioningError` if AWS created nothing and would refuse again. */
export function asRefusal(error: unknown): never {
  const { httpStatusCode = 0 } = (error as { $metadata?: { httpStatusCode?: number } }).$metadata ?? {};
  const refused = [400, 403].includes(httpStatusCode) && !PASSING.test(errorName(error));
  throw refused || errorName(error).startsWith('Insufficient')
    ? new ProvisioningError(messageOf(error))
    : error;
}
