export type Mask =
  | { readonly kind: "hide" | "redact" | "pseudonym" | "email_domain" }
  | { readonly kind: "constant"; readonly value: string | number }
  | { readonly kind: "keep_first" | "keep_last"; readonly length: number }
  | { readonly kind: "date"; readonly period: "year" | "month" | "day" }
  | { readonly kind: "bucket"; readonly width: number };

/** True when the mask gives the same value in every row, so it never reads the column. */
export function ignoresValue(mask: Mask): boolean {
  return mask.kind === "hide" || mask.kind === "constant";
}

/** The mask with its setting, as replies, reports and the fingerprint spell it. */
export function maskLabel(mask: Mask): string {
  switch (mask.kind) {
    case "keep_first":
    case "keep_last":
      return `${mask.kind}(${mask.length})`;
    case "date":
      return `date(${mask.period})`;
    case "bucket":
      return `bucket(${mask.width})`;
    default:
      return mask.kind;
  }
}
