import { createHash } from "node:crypto";
import { type HiddenMember, withoutHiddenMembers } from "./json-keys.ts";
import type { PathTree } from "./json-paths.ts";
import { ignoresValue, keptBy, type Mask } from "./mask.ts";

/**
 * For `prove`: takes hidden keys out of one column's JSON objects, since whether a key exists is hidden too. The first
 * row that has a key loses it, so that a rare one goes for certain. So do about half of the others; the rest keep it,
 * with another value.
 */
export class KeyRemover {
  readonly #shown: PathTree | undefined;
  readonly #ownerSql: string;
  readonly #firstRows = new Map<string, string>();

  /** A key that `ownerSql` names stays: the policy may show something of it, and the row's change would be undone. */
  constructor(mask: Mask, ownerSql: readonly string[]) {
    this.#shown = ignoresValue(mask) || mask.kind === "redact" ? new Map() : keptBy(mask).jsonPaths;
    this.#ownerSql = ownerSql.join("\n");
  }

  /** Undefined if no key goes. The same arguments give the same result. */
  withFewerKeys(text: string, salt: string): string | undefined {
    if (!this.#shown || !/^\s*\{/.test(text)) return undefined;
    const row = createHash("sha256").update(`${salt}:${text}`).digest("base64");
    let hasLostAny = false;
    const rest = withoutHiddenMembers(text, this.#shown, (member) => {
      const goes = this.#goes(member, row);
      hasLostAny ||= goes;
      return goes;
    });
    return hasLostAny ? rest : undefined;
  }

  #goes({ key, path, json }: HiddenMember, row: string): boolean {
    if (this.#isNamed(key)) return false;
    // A key further down goes with the member. One that holds null counts apart, since ->> takes it for absent.
    const innerKeys = [...json.matchAll(/"[^"]*"(\s*:\s*(?:null)?)?/g)].flatMap(([found, colon]) =>
      colon ? found : [],
    );
    const places = [json === "null" ? ":null" : "", ...innerKeys].map((inner) => path + inner);
    for (const place of places) if (!this.#firstRows.has(place)) this.#firstRows.set(place, row);
    const isFirst = places.some((place) => this.#firstRows.get(place) === row);
    return (
      isFirst ||
      createHash("sha256")
        .update(row + path)
        .digest()
        .readUInt8() %
        2 ===
        0
    );
  }

  /** As a whole word. */
  #isNamed(key: string): boolean {
    const sql = this.#ownerSql;
    for (let at = key ? sql.indexOf(key) : -1; at >= 0; at = sql.indexOf(key, at + 1)) {
      if (!/\w/.test(sql.charAt(at - 1) + sql.charAt(at + key.length))) return true;
    }
    return false;
  }
}
