import * as z from "zod";
import type { Mask } from "./mask.ts";
import { MASKS, type MaskKind, type MaskSettings, type SchemaBuilders } from "./table.ts";

export type WrittenMask = {
  [Kind in MaskKind]:
    | (undefined extends MaskSettings[Kind] ? Kind : never)
    | (MaskSettings[Kind] extends undefined ? never : Record<Kind, NonNullable<MaskSettings[Kind]>>);
}[MaskKind];

/** Not `z` itself, which would keep all of zod in the bundle, its translations too, and slow each launch. */
const BUILDERS: SchemaBuilders = {
  array: z.array,
  enum: z.enum,
  int: z.int,
  literal: z.literal,
  number: z.number,
  string: z.string,
  union: z.union,
};

const entries = Object.entries(MASKS);
const bare = entries.flatMap(([kind, { syntax }]) => (!syntax || syntax.isOptional ? kind : []));
const withSetting = entries.flatMap(([kind, { syntax }]) => (syntax ? { kind, ...syntax } : []));
const usages = [...bare, ...withSetting.map(({ kind, usage }) => `{ ${kind}: ${usage} }`)];

export const writtenMask = z.union(
  [z.enum(bare), ...withSetting.map(({ kind, schema }) => z.strictObject({ [kind]: schema(BUILDERS) }))],
  { error: `expected a mask: ${usages.slice(0, -1).join(", ")} or ${usages.at(-1)}, with N above zero` },
) as z.ZodType<WrittenMask>;

export function toMask(written: WrittenMask): Mask {
  const [kind, setting] = typeof written === "string" ? [written] : (Object.entries(written)[0] ?? []);
  return { kind, setting } as Mask;
}

export function toWritten({ kind, setting }: Mask): WrittenMask {
  return (setting === undefined ? kind : { [kind]: setting }) as WrittenMask;
}
