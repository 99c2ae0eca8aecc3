import { type Disclosure, sourceOf } from "../../disclosure/disclosure.ts";
import { warning, withoutRepeats } from "../../disclosure/warning.ts";
import type { Advice } from "../engine.ts";
import { firstFew } from "../server/first-few.ts";
import type { Services } from "./prepared-query.ts";
import type { Catalog } from "./schema/catalog.ts";

const TESTED_VERSION = "434";
const TESTED_CONNECTOR = "hive";

export async function advise(
  { client, facts }: Services,
  disclosures: readonly Disclosure[],
  catalog: Catalog,
): Promise<Advice[]> {
  const advice: Advice[] = [];
  for (const disclosure of disclosures) {
    for (const table of disclosure.tables.items.filter(({ summary, sealed }) => !summary && !sealed)) {
      const reason = await facts.reasonToSort(table, disclosure, catalog);
      const cost =
        "So each query first sorts the rows that it may need, and passes them through one node, which is slow for many.";
      if (reason) advice.push(warning("upkeep", table.name, `${table.name} ${reason}. ${cost}`));
    }
  }
  if (disclosures.some(({ usesPseudonyms }) => usesPseudonyms)) {
    const text =
      `The pseudonym key is in the cluster's query history only under the secret in ${client.secretTable.join(".")}. ` +
      `Whoever can read both has the key, so let only ${client.user} read that table and its files.`;
    advice.push(warning("upkeep", [], text));
  }
  return withoutRepeats([...untested(disclosures, catalog), ...advice]);
}

/** What keeps the caller's conditions off hidden rows depends on the optimiser, and on what a connector takes over from it. */
export function untested(
  disclosures: readonly Disclosure[],
  { cluster, connector }: Pick<Catalog, "cluster" | "connector">,
): Advice[] {
  const tables = disclosures.flatMap(({ tables }) =>
    tables.items.filter((table) => sourceOf(table).rows !== undefined),
  );
  const filtered = [...new Set(tables.map(({ name }) => name))];
  const others = [
    ...(/^\d+/.exec(cluster.version)?.[0] === TESTED_VERSION ? [] : [`version ${cluster.version}`]),
    ...(connector === TESTED_CONNECTOR ? [] : [`the ${connector} connector`]),
  ];
  if (filtered.length === 0 || others.length === 0) return [];
  const text =
    `Row filters (on ${firstFew(filtered)}) were tested only on Trino ${TESTED_VERSION} with the ${TESTED_CONNECTOR} connector, ` +
    `and this is ${others.join(" with ")}. An error might tell a caller of a hidden row there.`;
  return [warning("filter in doubt", filtered, text)];
}
