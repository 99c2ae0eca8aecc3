// The patterns here are in the syntax that engines share. They are for text in which `\\` and `\"` have been spelled
// as \u escapes, so that every quote opens or closes a string and every backslash starts an escape.

export const JSON_SPACE = String.raw`[ \t\n\r]*`;
export const JSON_NUMBER = String.raw`-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?`;
/** What no string may hold, other than a control character. */
export const BAD_ESCAPE = String.raw`\\(?![/bfnrt]|u[0-9A-Fa-f]{4})`;
/** Somewhere in a number that PostgreSQL may be unable to hold. */
export const HUGE_NUMBER = "[0-9]{200}|[eE][-+]?[0-9]{4}";

const HEX = "[0-9A-Fa-f]";
/** Replacing it by its groups 1, 2, 2 and 3 makes plain text of an escape for NUL or for half a character. */
export const UNREADABLE_ESCAPE = String.raw`(\\u[Dd][89ABab]${HEX}{2}\\u[Dd][C-Fc-f]${HEX}{2})|(\\)(u0000|u[Dd][89A-Fa-f])`;

const TOKEN = new RegExp(String.raw`${JSON_SPACE}("[^"\0-\x1F]*"|[{}[\],:]|${JSON_NUMBER}|true|false|null|$)`, "y");

/** Reads JSON from left to right, at any depth, and keeps each number as it is written. */
export class JsonTokens {
  readonly text: string;
  /** The offset after the last token. */
  end = 0;

  constructor(text: string) {
    this.text = text;
  }

  /** Empty at the end of the text. Undefined for what is no token. */
  next(): string | undefined {
    TOKEN.lastIndex = this.end;
    const token = TOKEN.exec(this.text)?.[1];
    if (token !== undefined) this.end = TOKEN.lastIndex;
    return token;
  }

  /** Passes the value that begins with `first`. False if it is not well formed. */
  skipValue(first: string | undefined): boolean {
    const closers: string[] = [];
    for (let token = first; ; ) {
      if (token === "{" || token === "[") {
        const closer = token === "{" ? "}" : "]";
        token = this.next();
        if (token !== closer) {
          closers.push(closer);
          token = this.#valueOfMember(token, closer);
          continue;
        }
      } else if (!token || "}],:".includes(token)) return false;
      for (;;) {
        if (closers.length === 0) return true;
        token = this.next();
        if (token === ",") break;
        if (token !== closers.pop()) return false;
      }
      token = this.#valueOfMember(this.next(), closers.at(-1));
    }
  }

  /** In a well-formed object or array that was just opened, gives each member's key, if any, and first token. */
  *members(opener: string): Generator<[key: string, first: string]> {
    for (let token = this.next(); token !== "}" && token !== "]"; token = this.next()) {
      if (token === ",") continue;
      const key = opener === "{" ? JSON.parse(token as string) : "";
      yield [key, this.#valueOfMember(token, opener === "{" ? "}" : "]") as string];
    }
  }

  #valueOfMember(first: string | undefined, closer: string | undefined): string | undefined {
    if (closer !== "}") return first;
    return first?.startsWith('"') && this.next() === ":" ? this.next() : undefined;
  }
}

/** The tokens after the opening brace. Undefined unless the whole text is one JSON object, as RFC 8259 has it. */
export function tokensOfObject(stored: string): JsonTokens | undefined {
  const text = stored.replaceAll("\\\\", "\\u005c").replaceAll('\\"', "\\u0022");
  const trial = new JsonTokens(text);
  const isObject = trial.next() === "{" && trial.skipValue("{") && trial.next() === "";
  if (!isObject || new RegExp(BAD_ESCAPE).test(text)) return undefined;
  const tokens = new JsonTokens(text.replace(new RegExp(UNREADABLE_ESCAPE, "g"), "$1$2$2$3"));
  tokens.next();
  return tokens;
}
