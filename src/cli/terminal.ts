import { PRODUCT } from "../product.ts";

export const EXIT = { failed: 1, usage: 2 } as const;

/** Spells out control and direction characters, so that a name, a value or logged SQL cannot drive the terminal. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, (character) => {
    const escaped = JSON.stringify(character).slice(1, -1);
    return escaped === character ? `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}` : escaped;
  });
}

/** One line of a command's result. */
export function print(line = ""): void {
  process.stdout.write(`${printable(line)}\n`);
}

/** The output stays valid JSON, since `printable` writes JSON's own escapes. */
export function printJson(value: unknown, indent = 2): void {
  for (const line of JSON.stringify(value, null, indent).split("\n")) print(line);
}

/** A message to the owner. It goes to stderr, since stdout may carry JSON-RPC or data. */
export function tell(message: string): void {
  process.stderr.write(`${PRODUCT.name}: ${printable(message)}\n`);
}

const QUIET_MS = 2000;

/** Rewrites one line on a terminal. Elsewhere it prints a line now and then, so that a log shows progress too. */
export class Progress {
  #shownAt: number | undefined;

  update(step: string): void {
    const { stderr } = process;
    this.#shownAt ??= performance.now();
    if (stderr.isTTY) stderr.write(`\r\x1b[K${printable(step).slice(0, (stderr.columns || 80) - 1)}`);
    else if (performance.now() - this.#shownAt > QUIET_MS) {
      tell(step);
      this.#shownAt = performance.now();
    }
  }

  end(): void {
    if (process.stderr.isTTY) process.stderr.write("\r\x1b[K");
  }
}

export function withProgress<Result>(work: (onProgress: (step: string) => void) => Promise<Result>): Promise<Result> {
  const progress = new Progress();
  return work((step) => progress.update(step)).finally(() => progress.end());
}
