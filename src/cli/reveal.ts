import { ConfigError } from "../errors.ts";
import { asConfigError } from "../gateway/enforcer.ts";
import { RawReader } from "../gateway/raw-reader.ts";
import { findPseudonymised, lookUp } from "../owner/reveal.ts";
import { callerOf, rolesShownBy, withGateway } from "../owner/with-gateway.ts";
import type { SharedOptions } from "./options.ts";
import { printTable } from "./table.ts";
import { EXIT, print, printJson, tell } from "./terminal.ts";

interface RevealOptions extends SharedOptions {
  readonly reverse?: boolean;
  readonly json?: boolean;
}

export async function runReveal(written: string, text: string, options: RevealOptions): Promise<void> {
  const sought = options.reverse ? { value: text } : { pseudonymStart: pseudonymStart(text) };
  const matches = await withGateway(options, rolesShownBy(options), async (gateway) => {
    const { engine, policy, pseudonymKey } = await gateway.enforcer();
    const views = await gateway.views(options.role === undefined ? undefined : callerOf(options));
    const target = findPseudonymised(written, views, engine.dialect);
    const reader = await RawReader.open(gateway.database);
    const found = await lookUp(reader, target, pseudonymKey, sought)
      .catch((error) => Promise.reject(asConfigError(error)))
      .finally(() => reader.close());
    const isAudited = gateway.audit({
      tool: "reveal",
      decision: "allowed",
      reason: `The owner looked up a ${options.reverse ? "value" : "pseudonym"} of ${target.column.name}.`,
      row_count: found.length,
      tables: [target.table.name],
      policy: policy.hash,
      role: options.role,
    });
    if (!isAudited) throw new ConfigError("Nothing is revealed without its line in the audit log.");
    return found;
  });

  const [only, ...others] = matches;
  if (options.json) printJson(matches);
  else if (others.length > 0)
    printTable(
      ["pseudonym", "value"],
      matches.map((match) => [match.pseudonym, match.value]),
    );
  else if (only) print(options.reverse ? only.pseudonym : only.value);
  if (others.length > 0) tell("Several values match, and there may be more. Give more digits.");
  if (only) return;
  tell(`No row of ${written} has that ${options.reverse ? "value" : "pseudonym under this key"}.`);
  process.exitCode = EXIT.failed;
}

/** Assistants shorten a pseudonym to "9f3a…". */
function pseudonymStart(text: string): string {
  const [, digits] = /^([0-9a-f]{4,16})(…|\.\.\.)?$/i.exec(text) ?? [];
  if (digits) return digits.toLowerCase();
  throw new ConfigError("A pseudonym is 4 to 16 hex digits. To look up the pseudonym of a value, add --reverse.");
}
