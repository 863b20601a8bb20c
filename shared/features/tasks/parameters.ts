import { runInNewContext } from 'node:vm';
import type { ErrorObject } from 'ajv';
import type { Values } from '../../contract/api/schemas/task.ts';
import { checkNumbers } from '../../contract/charm/numbers.ts';
import { hasCode, messageOf, WispError } from '../../contract/errors.ts';
import { formatBytes, LIMITS } from '../../contract/limits.ts';
import { isMapping } from '../../contract/lists.ts';
import { cut } from '../../contract/text/cut.ts';
import { formatDuration, SECOND } from '../../contract/text/duration.ts';
import { jsonBytes } from '../../contract/text/exact-json.ts';
import { listed } from '../../contract/text/words.ts';
import { compareExactly } from './exact-comparison.ts';

/** A pattern that is not Go's may backtrack for ever, and only the engine can interrupt that. */
const LONGEST_CHECK = 2 * SECOND;

/** Checks first and then adds the defaults, as Juju does, so a default need not fit its own schema. */
export async function checkParameters(schema: Values, given: Values): Promise<Values> {
  const faults = await findFaults(schema, given);
  if (faults.length > 0) {
    const cause = `validation failed: ${listed([...new Set(faults.map(describeFault))])}`;
    const hint = 'Run "wisp show-action APPLICATION ACTION" to see its parameters.';
    throw new WispError('invalid-request', cut(cause, LIMITS.messageLength), hint);
  }
  const parameters = withDefaults(schema, given);
  checkNumbers(schema, parameters, []);
  if (jsonBytes(parameters) <= LIMITS.taskInputBytes) return parameters;
  const limit = formatBytes(LIMITS.taskInputBytes);
  throw new WispError('too-large', `with their defaults, the parameters are over the limit of ${limit}`);
}

async function findFaults(schema: Values, given: Values): Promise<ErrorObject[]> {
  // Loaded here, so that no other request's cold start pays for them.
  const Ajv = (await import('ajv-draft-04')).default.default;
  const { readGoPattern } = await import('./go-pattern.ts');
  const ajv = new Ajv({
    allErrors: true,
    ownProperties: true,
    // Charms add keywords and formats of their own.
    strict: false,
    meta: false,
    validateSchema: false,
    validateFormats: false,
    logger: false,
    code: { regExp: Object.assign(readGoPattern, { code: 'readGoPattern' }) },
  });
  const rounded = compareExactly(ajv);
  const check = (): ErrorObject[] => {
    const validate = ajv.compile(rounded({ ...schema, $async: false }));
    return validate(rounded(given)) ? [] : (validate.errors ?? []);
  };
  try {
    return runInNewContext('check()', { check }, { timeout: LONGEST_CHECK });
  } catch (error) {
    const cause = hasCode(error, 'ERR_SCRIPT_EXECUTION_TIMEOUT')
      ? `took over ${formatDuration(LONGEST_CHECK)} to check these parameters`
      : `is not valid: ${cut(messageOf(error), 300)}`;
    throw new WispError(
      'refused',
      `the charm's schema for this action ${cause}`,
      "Correct the charm's actions.",
    );
  }
}

function describeFault({ instancePath, keyword, params, message }: ErrorObject): string {
  const name = (key?: string): string =>
    JSON.stringify([...instancePath.split('/').slice(1), ...(key === undefined ? [] : [key])].join('.'));
  if (keyword === 'required') return `${name(params.missingProperty)} is required`;
  if (keyword === 'additionalProperties') return `${name(params.additionalProperty)} is not a parameter`;
  const what = instancePath === '' ? 'the parameters' : name();
  return `${what} ${message}`;
}

function withDefaults({ properties }: Values, given: Values): Values {
  const filled = Object.entries(isMapping(properties) ? properties : {}).flatMap(([name, declared]) => {
    if (!isMapping(declared)) return [];
    const value = Object.hasOwn(given, name) ? given[name] : declared.default;
    if (value !== undefined) return [[name, isMapping(value) ? withDefaults(declared, value) : value]];
    const inner = withDefaults(declared, {});
    return Object.keys(inner).length > 0 ? [[name, inner]] : [];
  });
  return { ...given, ...Object.fromEntries(filled) };
}
