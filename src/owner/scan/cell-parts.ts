import { withHiddenValuesChanged, withOnlyPaths } from "../../masks/json-keys.ts";
import { pathTree } from "../../masks/json-paths.ts";
import type { Mask } from "../../masks/mask.ts";
import { withScrubbedPartsChanged } from "../../masks/scrub.ts";
import { MASKS, type MaskKind } from "../../masks/table.ts";
import { SHORTEST_VALUE } from "./value-index.ts";

// What a mask shows of a cell, and what it hides.

export type Shown = (text: string) => string;
export type Hidden = (text: string) => string[];

const DEEPEST_ENCODING = 3;

export const mayBeJson = (text: string): boolean => /^\s{0,16}[[{"]/.test(text);

/** Undefined for a mask that leaves no text to search. */
export function shownBy(mask: Mask | undefined): Shown | undefined {
  if (!mask) return unescaped;
  if (mask.kind === "json_keys") {
    const paths = pathTree(mask.setting);
    return (text) => unescaped(withOnlyPaths(text, paths) ?? "");
  }
  if (MASKS[mask.kind].reveals !== "part" || mask.kind === "date" || mask.kind === "bucket") return undefined;
  if (typeof mask.setting === "number" && mask.setting < SHORTEST_VALUE) return undefined;
  return (text) => unescaped(applied(mask, text));
}

/** Such a mask parts a cell into what it shows and what it hides, so a hidden value can be in both. */
export const takesPartsOut = (mask: Mask | undefined): boolean => mask?.kind === "scrub" || mask?.kind === "json_keys";

/** Its `name` is equal for masks that hide the same. */
export function hiddenBy(mask: Mask): { name: string; values: Hidden } {
  if (mask.kind === "scrub")
    return { name: mask.kind, values: (text) => collect(text, withScrubbedPartsChanged) ?? [] };
  if (mask.kind !== "json_keys") return { name: "", values: (text) => (mayBeJson(text) ? leavesOf(text) : [text]) };
  const paths = pathTree(mask.setting);
  const values: Hidden = (text) =>
    (collect(text, (json, keep) => withHiddenValuesChanged(json, paths, keep)) ?? [text]).flatMap(leavesOf);
  return { name: JSON.stringify(mask.setting), values };
}

function applied<Kind extends MaskKind>({ kind, setting }: Mask<Kind>, text: string): string {
  return String(MASKS[kind].reference(text, setting, "") ?? "");
}

function collect(
  text: string,
  change: (text: string, keep: (part: string) => string) => unknown,
): string[] | undefined {
  const parts: string[] = [];
  const keep = (part: string): string => {
    parts.push(part);
    return " ";
  };
  return change(text, keep) === undefined ? undefined : parts;
}

/** JSON may spell any letter as an escape. It may follow other text, or be a string in other JSON. */
function unescaped(text: string, depth = 1): string {
  if (!text.includes("\\") || !(mayBeJson(text) || text.includes('{"'))) return text;
  const plain = text.replace(/\\(?:u([\da-fA-F]{4})|[bfnrt]|(.))/g, (_, code?: string, sign?: string) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : (sign ?? " "),
  );
  return depth < DEEPEST_ENCODING && /[[{]\\+"/.test(text) ? unescaped(plain, depth + 1) : plain;
}

/** The strings and numbers in it, each once. What is no JSON is one value. */
function leavesOf(text: string): string[] {
  const leaves = new Set<string>();
  try {
    for (const waiting: unknown[] = [JSON.parse(text)]; waiting.length > 0; ) {
      const value = waiting.pop();
      if (typeof value === "string" && /^[[{]"/.test(value)) for (const leaf of leavesOf(value)) leaves.add(leaf);
      else if (typeof value === "string" || typeof value === "number") leaves.add(String(value));
      else if (typeof value === "object") for (const inner of Object.values(value ?? {})) waiting.push(inner);
    }
  } catch {
    return [text];
  }
  // JSON.parse rounds these.
  for (const number of text.match(/(?<![\w.])\d{16,}/g) ?? []) leaves.add(number);
  return [...leaves];
}
