import { messageOf } from "../../../errors.ts";
import { unavailable } from "../../../guard/refusals.ts";
import { passwordFromCommand } from "../../server/password-command.ts";
import type { SignIn } from "./parameters.ts";

const COMMAND_LIMIT_MS = 10_000;

/** The `Authorization` header. Requests share one run of the password command, until the cluster refuses its output. */
export class Credential {
  readonly #user: string;
  readonly #signIn: SignIn;
  readonly #closed: AbortSignal;
  #header: Promise<string> | undefined;

  constructor(user: string, signIn: SignIn, closed: AbortSignal) {
    this.#user = user;
    this.#signIn = signIn;
    this.#closed = closed;
  }

  header(): Promise<string> {
    this.#header ??= this.#make().catch((error: unknown) => {
      this.#header = undefined;
      throw unavailable(messageOf(error));
    });
    return this.#header;
  }

  /** Takes what `header` returned. True if asking again may give another. */
  forget(refused: Promise<string> | undefined): boolean {
    if (this.#header === refused) this.#header = undefined;
    return "command" in this.#signIn;
  }

  async #make(): Promise<string> {
    const signIn = this.#signIn;
    const secret =
      "command" in signIn
        ? await passwordFromCommand(signIn.command, { limitMs: COMMAND_LIMIT_MS, signal: this.#closed })
        : signIn.secret;
    if (signIn.kind === "bearer") {
      if (/[^!-~]/.test(secret)) throw new Error("The token holds a space, a line end or a character outside ASCII.");
      return `Bearer ${secret}`;
    }
    const pair = `${this.#user}:${secret}`;
    // Trino reads these bytes as Latin-1. Beyond that, only a gateway that reads UTF-8 can know the password.
    return `Basic ${Buffer.from(pair, /[\u0100-\uffff]/.test(pair) ? "utf8" : "latin1").toString("base64")}`;
  }
}
