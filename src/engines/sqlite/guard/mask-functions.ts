import { folded, pseudonymOf } from "../../../masks/pseudonym.ts";
import { type Database, unguessableName } from "../file/driver.ts";

/** The functions behind the masks that SQL alone cannot give, under names that no caller can guess and the rehearsal does not have. */
export class MaskFunctions {
  readonly #names = { pseudonym: unguessableName(), foldedPseudonym: unguessableName() };

  has(name: string | null): boolean {
    return Object.values<string | null>(this.#names).includes(name);
  }

  /** The value goes as hex, since the driver would alter text that is not valid UTF-8, and end it at a NUL. */
  callSql(name: "pseudonym" | "foldedPseudonym", raw: string): string {
    return `${this.#names[name]}(hex(${raw}), typeof(${raw}))`;
  }

  provide(database: Database, key: string): void {
    const decoder = new TextDecoder(database.prepare("PRAGMA encoding").get().encoding, { ignoreBOM: true });
    const isUtf16 = decoder.encoding !== "utf-8";
    const define = (name: string, mask: (value: string | Buffer) => string): void =>
      database.function(name, { deterministic: true }, (hex: string, type: string) => {
        const bytes = Buffer.from(hex, "hex");
        return type === "null" ? null : mask(isUtf16 && type === "text" ? decoder.decode(bytes) : bytes);
      });
    define(this.#names.pseudonym, (value) => pseudonymOf(value, key));
    define(this.#names.foldedPseudonym, (value) => pseudonymOf(folded(value), key));
  }
}
