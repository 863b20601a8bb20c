import fc from 'fast-check';

export const optional = (inputs) => fc.option(inputs, { nil: undefined, freq: 2 });
export const before = (part, separator) => (part === undefined ? '' : `${part}${separator}`);
export const after = (separator, part) => (part === undefined ? '' : `${separator}${part}`);
