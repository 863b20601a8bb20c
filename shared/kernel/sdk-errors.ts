export function errorName(error: unknown): string {
  return error instanceof Error ? error.name : '';
}

/** Gives undefined when the call fails with the one error that the caller expects. */
export async function unless<Result>(expected: string, call: Promise<Result>): Promise<Result | undefined> {
  try {
    return await call;
  } catch (error) {
    if (errorName(error) === expected) return undefined;
    throw error;
  }
}
