import * as z from "zod";
import type { Mask } from "./mask.ts";

const keptLength = z.int().min(1).max(1000);

export const writtenMask = z.union(
  [
    z.enum(["hide", "redact", "pseudonym", "email_domain"]),
    z.strictObject({ constant: z.union([z.string().regex(/^[^\0]*$/), z.number()]) }),
    z.strictObject({ keep_first: keptLength }),
    z.strictObject({ keep_last: keptLength }),
    z.strictObject({ date: z.enum(["year", "month", "day"]) }),
    z.strictObject({ bucket: z.number().min(1e-9).max(1e15) }),
  ],
  {
    error:
      "expected a mask: hide, redact, pseudonym, email_domain, { constant: VALUE }, { keep_first: N }, " +
      "{ keep_last: N }, { date: year|month|day } or { bucket: N }, with N above zero",
  },
);

export type WrittenMask = z.infer<typeof writtenMask>;

export function toMask(written: WrittenMask): Mask {
  if (typeof written === "string") return { kind: written };
  if ("constant" in written) return { kind: "constant", value: written.constant };
  if ("keep_first" in written) return { kind: "keep_first", length: written.keep_first };
  if ("keep_last" in written) return { kind: "keep_last", length: written.keep_last };
  if ("date" in written) return { kind: "date", period: written.date };
  return { kind: "bucket", width: written.bucket };
}
