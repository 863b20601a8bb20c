// The parts of dynalite that the table uses. They are not its public interface, so its version is pinned.

declare module 'dynalite/db/index.js' {
  const db: {
    validateItem(item: object, table: object): Error | undefined;
    validateKey(key: object, table: object): Error | undefined;
    createKey(item: object, table: object, keySchema?: object[]): string;
    toRangeStr(value: object): string;
    checkConditional(request: object, existing: object | undefined): Error | null | undefined;
    itemSize(item: object, compress?: boolean, addMetaSize?: boolean, rangeKey?: string): number;
  };
  export default db;
}

declare module 'dynalite/validations/index.js' {
  const validations: {
    checkTypes(input: object, types: object): object;
    checkValidations(input: object, types: object, custom: unknown, store: object): void;
  };
  export default validations;
}

declare module 'dynalite/validations/*' {
  const rules: { types: object; custom: unknown };
  export default rules;
}

declare module 'dynalite/actions/*' {
  export default function action(
    store: object,
    input: object,
    done: (error: Error | null, output: object) => void,
  ): void;
}
