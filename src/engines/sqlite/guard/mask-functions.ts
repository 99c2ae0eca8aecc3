import { LRUCache } from "lru-cache";
import { withOnlyPaths } from "../../../masks/json-keys.ts";
import { type PathTree, pathTree } from "../../../masks/json-paths.ts";
import { folded, pseudonymOf } from "../../../masks/pseudonym.ts";
import { scrubbed } from "../../../masks/scrub.ts";
import { quoteText } from "../dialect.ts";
import { type Database, unguessableName } from "../file/driver.ts";

type Name = "pseudonym" | "foldedPseudonym" | "scrub" | "jsonKeys";

const trees = new LRUCache<string, PathTree>({ max: 256, memoMethod: (paths) => pathTree(JSON.parse(paths)) });

/** The functions behind the masks that SQL alone cannot give, under names that no caller can guess and the rehearsal does not have. */
export class MaskFunctions {
  readonly #names: Readonly<Record<Name, string>> = {
    pseudonym: unguessableName(),
    foldedPseudonym: unguessableName(),
    scrub: unguessableName(),
    jsonKeys: unguessableName(),
  };

  has(name: string | null): boolean {
    return Object.values<string | null>(this.#names).includes(name);
  }

  /** The value goes as hex, since the driver would alter text that is not valid UTF-8, and end it at a NUL. */
  callSql(name: Name, raw: string, paths?: readonly string[]): string {
    return `${this.#names[name]}(hex(${raw}), typeof(${raw})${paths ? `, ${quoteText(JSON.stringify(paths))}` : ""})`;
  }

  provide(database: Database, key: string): void {
    const decoder = new TextDecoder(database.prepare("PRAGMA encoding").get().encoding, { ignoreBOM: true });
    const isUtf16 = decoder.encoding !== "utf-8";
    const define = (name: Name, mask: (value: string | Buffer, paths: string) => string | null): void =>
      database.function(
        this.#names[name],
        { deterministic: true, varargs: true },
        (hex: string, type: string, paths: string) => {
          const bytes = Buffer.from(hex, "hex");
          return type === "null" ? null : mask(isUtf16 && type === "text" ? decoder.decode(bytes) : bytes, paths);
        },
      );
    define("pseudonym", (value) => pseudonymOf(value, key));
    define("foldedPseudonym", (value) => pseudonymOf(folded(value), key));
    define("scrub", (value) => scrubbed(value.toString()));
    define("jsonKeys", (value, paths) => withOnlyPaths(value.toString(), trees.memo(paths)));
  }
}
