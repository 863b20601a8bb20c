// What may be logged of an error. A client library can keep a request's headers or body in an error's own fields.

import { cut } from '../../shared/contract/text/cut.ts';

const TEXT_KEPT = 2000;
const CAUSES_KEPT = 3;
/** `JSON.parse` quotes the text around a fault, and that text may be a record or a cloud's answer. */
const QUOTED_JSON = /Unexpected token .* is not valid JSON/s;

export function describeError(error: Error): Record<string, unknown> {
  const inner: unknown[] = error instanceof AggregateError ? error.errors : [error.cause];
  const causes = inner.filter((each) => each instanceof Error).slice(0, CAUSES_KEPT);
  return {
    name: error.name,
    message: safeText(error.message),
    stack: safeText(error.stack),
    causes: causes.length > 0 ? causes.map(describeError) : undefined,
  };
}

/** For an error that leaves the handler, since Lambda then logs all of it. */
export function scrubError(error: Error): void {
  for (const field of Object.keys(error)) {
    if (field !== 'name' && field !== 'code') Reflect.deleteProperty(error, field);
  }
  for (const field of ['stack', 'message'] as const) Reflect.set(error, field, safeText(error[field]));
}

function safeText(text = ''): string {
  return cut(text.replace(QUOTED_JSON, 'not valid JSON'), TEXT_KEPT);
}
