import type { KeptRead } from "../../engine.ts";
import { isRead, type Read, readBeneath, readByCalls } from "./reads.ts";
import type { Structure } from "./structure.ts";
import type { Workshop } from "./workshop.ts";

/** The disclosed views and listed functions that read something hidden which is the same in both twins. */
export function readersOfKept({ access, findings }: Workshop, structure: Structure): KeptRead[] {
  const { disclosure, catalog } = access;
  const keptIn = (reads: readonly Read[]): string[] =>
    reads.flatMap(([relation, names]) => {
      const { columns = [], hasHiddenRows } = findings.keptSecrets.get(relation) ?? {};
      const read = columns.filter((name) => isRead(name, names));
      return [
        ...read.map((name) => `${relation.policyName}.${name}`),
        ...(hasHiddenRows ? [`the number of rows in ${relation.policyName}`] : []),
      ];
    });
  const readers: KeptRead[] = [
    ...disclosure.tables.items.map((table): KeptRead => {
      const reads = readBeneath(catalog.relationOf(table), catalog, structure);
      return { kind: "view", name: table.name, reads: keptIn(reads) };
    }),
    ...disclosure.functions.map(
      (name): KeptRead => ({ kind: "function", name, reads: keptIn(readByCalls(name, catalog, structure)) }),
    ),
  ];
  return readers.filter(({ reads }) => reads.length > 0);
}
