// What the stored shapes are made of. The schemas in this folder are the format: a key is never renamed or removed,
// and one that is added is optional.

import * as z from "zod";
import { CLOUDS } from "../../core/clouds.js";
import { amountOf, formatCents, formatExact, type Money } from "../../core/money.js";
import { formatTime, isMonth } from "../../core/time.js";
import { TOKEN_KINDS } from "../../domain/bill/hosted.js";
import { BILLED_OPTIONS } from "../../domain/bill/priced-hour.js";

export const text = z.string();
export const number = z.number();
export const textOrNull = text.nullable();
export const numberOrNull = number.nullable();
export const month = text.refine(isMonth, "expected a month");
export const day = z.iso.date();
export const purchaseOption = z.enum([...BILLED_OPTIONS, "mixed", "rate-card"]);
export const modelUse = { model: textOrNull, tokenKind: z.enum(TOKEN_KINDS).nullable(), tokens: numberOrNull };
export const fileRef = z.object({ key: text, sha256: text });

/**
 * A stored shape that differs from the type in memory.
 *
 * @param fits In a union, whether a value in memory is of this shape.
 */
export function mapped<S extends z.ZodType, T>(
  stored: S,
  read: (stored: z.output<S>) => T,
  write: (value: T) => z.output<S>,
  fits?: (value: unknown) => boolean,
) {
  return z.codec(stored, z.custom<T>(fits), { decode: read, encode: write });
}

/** Several keys with one schema. */
export function each<S extends z.ZodType, K extends string>(schema: S, ...keys: K[]): Record<K, S> {
  return Object.fromEntries(keys.map((key) => [key, schema])) as Record<K, S>;
}

/** A list of objects. */
export function listOf<S extends z.ZodRawShape>(shape: S) {
  return z.array(z.object(shape)).readonly();
}

/**
 * A list that can be very long. It is checked when it is read, and not when it is written, for which zod is slow.
 *
 * @param write Gives an item's stored shape.
 */
export function longListOf<S extends z.ZodType>(item: S, write: (item: z.output<S>) => z.input<S>) {
  let compiled: S | undefined;
  return z.codec(z.custom<unknown[]>(Array.isArray), z.custom<readonly z.output<S>[]>(), {
    decode(stored, { issues }) {
      compiled ??= z.compile(item);
      const items: z.output<S>[] = [];
      for (const [index, input] of stored.entries()) {
        const read = compiled.safeParse(input);
        // The list is never in memory twice.
        stored[index] = null;
        if (read.success) items.push(read.data);
        else
          issues.push(
            ...read.error.issues.map(({ path, message }) => ({
              code: "custom" as const,
              input,
              path: [index, ...path],
              message,
            })),
          );
      }
      return items;
    },
    encode: (items) => items.map(write),
  });
}

export function cloudAmounts<S extends z.ZodType>(amount: S) {
  return listOf({ provider: z.enum(CLOUDS), amount }).optional();
}

const decimal = text.regex(/^-?\d{1,20}\.\d{2,10}$/, "expected an amount");
export const centsText = mapped(decimal, amountOf, formatCents);
export const exactText = mapped(decimal, amountOf, formatExact);
/** `{ "$usd": "12.5000000000" }` */
export const money = mapped(
  z.object({ $usd: exactText }),
  ({ $usd }) => $usd,
  ($usd) => ({ $usd }),
);

/** The same without zod, for a `longListOf`. */
export const storedMoney = (amount: Money): z.input<typeof money> => ({ $usd: formatExact(amount) });

export const timeText = mapped(z.iso.datetime(), (time) => Date.parse(time) / 1000, formatTime);
