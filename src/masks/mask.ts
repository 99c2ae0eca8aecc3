import { type KeptPart, MASKS, type MaskKind, type MaskSettings } from "./table.ts";

export type Mask<Kind extends MaskKind = MaskKind> = {
  [Each in Kind]: { readonly kind: Each; readonly setting: MaskSettings[Each] };
}[Kind];

/** An engine's SQL for every mask, over whatever it needs to know of a column. No value may make one fail. */
export type MaskSql<Column> = { readonly [Kind in MaskKind]: (column: Column, setting: MaskSettings[Kind]) => string };

export const HIDE: Mask = { kind: "hide", setting: undefined };

/** True when the mask gives the same value in every row, so it never reads the column. */
export function ignoresValue({ kind }: Mask): boolean {
  return MASKS[kind].reveals === "nothing";
}

/** True for a mask that needs the key, and shows only which values are equal. */
export function isPseudonym(mask: Mask | undefined): boolean {
  return mask !== undefined && MASKS[mask.kind].reveals === "equality";
}

/** True for a pseudonym that gives no two values the same result, so that a key is still a key under it. */
export function isExactPseudonym(mask: Mask | undefined): boolean {
  return mask !== undefined && isPseudonym(mask) && !keptBy(mask).foldedText;
}

/** As replies, reports and the fingerprint spell it. Every setting that can change what is revealed is in it. */
export function maskLabel(mask: Mask): string {
  return mask.setting === undefined || ignoresValue(mask) ? mask.kind : `${mask.kind}(${mask.setting})`;
}

export function meaningOf<Kind extends MaskKind>({ kind, setting }: Mask<Kind>): string {
  return MASKS[kind].meaning(setting);
}

export function keptBy<Kind extends MaskKind>({ kind, setting }: Mask<Kind>): KeptPart {
  return MASKS[kind].kept(setting);
}

export function maskSql<Column, Kind extends MaskKind>(sql: MaskSql<Column>, mask: Mask<Kind>, column: Column): string {
  return sql[mask.kind](column, mask.setting);
}
