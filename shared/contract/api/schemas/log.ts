import * as z from 'zod';

/** Least severe first. */
export const LOG_LEVELS = ['TRACE', 'DEBUG', 'INFO', 'WARNING', 'ERROR', 'CRITICAL'] as const;
export const logLevel = z.enum(LOG_LEVELS);
export type LogLevel = z.infer<typeof logLevel>;

export function parseLogLevel(word: string): LogLevel | undefined {
  return logLevel.safeParse(word.toUpperCase().replace(/^WARN$/, 'WARNING')).data;
}
