export function chunks<Value>(values: Value[], size: number): Value[][] {
  return Array.from({ length: Math.ceil(values.length / size) }, (_, index) =>
    values.slice(index * size, (index + 1) * size),
  );
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Value, Group>(
  values: Iterable<Value>,
  groupOf: (value: Value) => Group,
): Map<Group, Value[]> {
  const groups = new Map<Group, Value[]>();
  for (const value of values) {
    const group = groupOf(value);
    const members = groups.get(group);
    if (members) members.push(value);
    else groups.set(group, [value]);
  }
  return groups;
}

/** Looks up a name that a user chose, which may be `constructor`. */
export function own<Value>(record: Record<string, Value>, name: string): Value | undefined {
  return Object.hasOwn(record, name) ? record[name] : undefined;
}

export function pick<Value>(
  record: Record<string, Value>,
  wanted: (name: string, value: Value) => boolean,
): Record<string, Value> {
  return Object.fromEntries(Object.entries(record).filter(([name, value]) => wanted(name, value)));
}

/** For a list that a reply leaves out when it is empty. */
export function unlessEmpty<Value>(values: Value[]): Value[] | undefined {
  return values.length > 0 ? values : undefined;
}

export function earliest(times: (number | undefined)[]): number | undefined {
  return times.reduce(
    (first, time) => (time === undefined || (first ?? Infinity) < time ? first : time),
    undefined,
  );
}

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
