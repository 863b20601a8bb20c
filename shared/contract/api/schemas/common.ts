import * as z from 'zod';
import { LIMITS } from '../../limits.ts';
import { modelReference } from '../../names.ts';
import { LONGEST_DURATION } from '../../text/duration.ts';

export const timestamp = z.iso.datetime();
export const milliseconds = z.int().min(0).max(LONGEST_DURATION);
export const sha256 = z.string().regex(/^[0-9a-f]{64}$/, 'expected a SHA-256 hash in hexadecimal');
export const message = z.string().max(LIMITS.messageLength);
export const empty = z.object({});
/** An integer past 2^53 is a bigint here, and a plain number in JSON. */
export const configValue = z.union([z.string(), z.number(), z.boolean(), z.bigint()]);
export const life = z.enum(['alive', 'dying']);

export const inModel = { model: modelReference };
export const paging = {
  cursor: z.string().max(500).optional(),
  limit: z.coerce.number().int().min(1).max(LIMITS.pageSize).default(LIMITS.pageSize),
};

export interface Page<Item> {
  items: Item[];
  /** Present while more may follow; send it back as `cursor`. A page may be short or empty and still have one. */
  next?: string | undefined;
}

export function pageOf<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({ items: z.array(item), next: z.string().optional() });
}

export const errorBody = z.object({
  error: z.object({ code: z.string(), message: z.string(), hint: z.string().optional() }),
});

/** A map whose keys users choose. `z.record` silently drops the key `__proto__`, so that key is refused first. */
export function textMap<Value extends z.ZodType>(
  value: Value,
): z.ZodType<Record<string, z.output<Value>>, Record<string, z.input<Value>>> {
  const map = z.preprocess(
    (input: Record<string, z.input<Value>>, context) => {
      if (typeof input === 'object' && input !== null && Object.hasOwn(input, '__proto__')) {
        context.addIssue({ code: 'custom', message: 'the key "__proto__" is reserved' });
      }
      return input;
    },
    z.record(z.string().min(1), value),
  );
  return map as z.ZodType<Record<string, z.output<Value>>, Record<string, z.input<Value>>>;
}
