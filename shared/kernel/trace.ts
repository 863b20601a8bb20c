/** What one invocation of a function tells the log: whose request it serves, and what it did. */
export class Trace {
  /**
   * The correlation id, which is the id of the request that this invocation follows from. It goes into each log
   * line, and into each mark that the invocation writes. What a schedule starts has none.
   */
  id: string | undefined;
  /** The ids of the other requests that the same invocation serves. */
  readonly mergedIds = new Set<string>();
  /** A routine invocation, such as a poll, gets no line unless it fails or changes something. */
  isRoutine = false;
  /** The fields of the invocation's line. Only names, ids and counts: never a value that a user or a charm gave. */
  readonly fields: Record<string, unknown> = {};

  /** Goes on under this id, and keeps the one before it as merged. */
  follow(id: string | undefined): void {
    if (id === undefined) return;
    if (this.id !== undefined) this.mergedIds.add(this.id);
    this.mergedIds.delete(id);
    this.id = id;
  }

  note(fields: Record<string, unknown>): void {
    Object.assign(this.fields, fields);
  }
}
