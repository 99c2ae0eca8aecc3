import { ConfigError } from "../../errors.ts";
import type { Deadline } from "../../guard/deadline.ts";
import { generalFailure } from "./failures.ts";
import { SHORTEST_SECRET, secretSelect, secretSetUp, wrappedKeySql } from "./guard/wrapped-key.ts";
import { quoteName, quoteText } from "./tokens.ts";
import { StatementFailed, type TrinoClient } from "./wire/client.ts";

/** Reads the secret that the pseudonym key travels under, and keeps it. */
export class PseudonymKey {
  readonly #client: TrinoClient;
  #secret: string | undefined;

  constructor(client: TrinoClient) {
    this.#client = client;
  }

  async sqlFor(key: string, deadline: Deadline): Promise<string> {
    return wrappedKeySql(key, await this.secret(deadline), this.#client.secretTable);
  }

  /** Throws a `ConfigError` that says what to set up. */
  async secret(deadline: Deadline): Promise<string> {
    this.#secret ??= await this.#read(deadline);
    return this.#secret;
  }

  forget(): void {
    this.#secret = undefined;
  }

  async #read(deadline: Deadline): Promise<string> {
    const { secretTable, user } = this.#client;
    const missing = (cause: string): ConfigError =>
      new ConfigError(
        [
          `Pseudonyms need a random secret in the table ${secretTable.join(".")}, under which the key travels, so that it ` +
            `stays out of the cluster's query history. ${cause} Run this once, with an account that may write, and let ` +
            `only ${user} read the table. To keep it elsewhere, add secret_table=CATALOG.SCHEMA.TABLE to the URL.`,
          ...secretSetUp(secretTable).map((statement) => `  ${statement};`),
        ].join("\n"),
      );
    const [[secret] = []] = await this.#client.rows(secretSelect(secretTable), { deadline }).catch((error) => {
      if (!(error instanceof StatementFailed)) throw error;
      throw (
        (error.errorName !== "PERMISSION_DENIED" && generalFailure(error)) ||
        missing(`It cannot be read (${error.errorName}).`)
      );
    });
    if (typeof secret !== "string" || secret.length < SHORTEST_SECRET)
      throw missing(`It holds no text of ${SHORTEST_SECRET} characters or more: drop it.`);
    // A view's constant would be in each query's plan, and so in the history.
    const [catalog, schema, name] = secretTable;
    const [[type] = []] = await this.#client.rows(
      `SELECT table_type FROM ${quoteName(catalog)}.information_schema.tables WHERE table_schema = ${quoteText(schema)} AND table_name = ${quoteText(name)}`,
      { deadline },
    );
    if (type !== "BASE TABLE") throw missing("It is a view: drop it.");
    return secret;
  }
}
