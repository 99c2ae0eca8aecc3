import { isReference, type SourceRelation } from "../../../disclosure/source-schema.ts";
import { asConfigError, Refusal } from "../../../errors.ts";
import type { UnmaskedReader } from "../../unmasked-reader.ts";
import { factsOf } from "./column-facts.ts";
import { judgeColumn } from "./judge-column.ts";
import { type Sample, sampleOf } from "./sample.ts";
import { holdsCredentials, subjectOf } from "./table-subject.ts";
import type { TableVerdict } from "./verdict.ts";

type Reading = { readonly sample: Sample; readonly leftOut?: string };

/** Judges each relation alone; `settle` then makes the verdicts agree with each other. */
export async function judgeTables(reader: UnmaskedReader, onProgress: (step: string) => void): Promise<TableVerdict[]> {
  const { relations } = reader.schema;
  const verdicts: TableVerdict[] = [];
  let next: Promise<Reading> | undefined;
  for (const [at, relation] of relations.entries()) {
    onProgress(`Reading table ${at + 1} of ${relations.length}: ${relation.name}`);
    const { sample, leftOut } = await (next ?? read(reader, relation));
    // The database reads the next table while this one is judged.
    const following = relations[at + 1];
    next = following && read(reader, following);
    verdicts.push({ ...judgeTable(relation, sample), leftOut });
  }
  return verdicts;
}

async function read(reader: UnmaskedReader, relation: SourceRelation): Promise<Reading> {
  const leftOut = whyLeftOut(relation);
  // A view can take any time to give its first row, and is judged by what it reads.
  if (leftOut || relation.kind === "view") return { sample: new Map(), leftOut };
  try {
    return { sample: await sampleOf(reader, relation) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // A fault of one table is no reason to stop, but a database that is locked or gone is.
    await reader.query("SELECT 1").catch((fault) => Promise.reject(asConfigError(fault)));
    // The engine's message may quote a value.
    return { sample: new Map(), leftOut: "its rows could not be read" };
  }
}

function judgeTable(relation: SourceRelation, sample: Sample): TableVerdict {
  const facts = relation.columns.map((column) =>
    factsOf(column, sample.get(column.name) ?? [], isReference(relation, column.name)),
  );
  const subject = subjectOf(relation.name, facts);
  return { relation, columns: new Map(facts.map((column) => [column.name, judgeColumn(column, subject)])) };
}

function whyLeftOut({ name, kind, broken, reads, columns, partitionOf }: SourceRelation): string | undefined {
  if (partitionOf !== undefined) return `a partition of ${partitionOf}`;
  if (broken || columns.length === 0) return "it cannot be queried";
  if (name === "__proto__") return "a policy cannot have this name as a key";
  if (kind === "virtual") return "a virtual or foreign table, which may repeat what is masked elsewhere";
  if (kind === "backing") return "it stores the rows of another table";
  if (reads === "unknown") return "what it reads cannot be traced";
  return holdsCredentials(name) ? "sessions or credentials" : undefined;
}
