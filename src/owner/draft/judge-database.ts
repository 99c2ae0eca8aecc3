import type { Target } from "../../gateway/known-engines.ts";
import type { OnProgress } from "../options.ts";
import { UnmaskedReader } from "../unmasked-reader.ts";
import { judgeTables } from "./judge/judge-tables.ts";
import type { TableVerdict } from "./judge/verdict.ts";
import { tableChoice } from "./table-choice.ts";

/** The reader comes back closed, for its schema and dialect. With `globs`, other tables are left out unread. */
export async function judgeDatabase(
  target: Target,
  onProgress: OnProgress,
  globs: readonly string[] = [],
): Promise<{ reader: UnmaskedReader; tables: TableVerdict[] }> {
  const reader = await UnmaskedReader.open(target);
  try {
    return { reader, tables: await judgeTables(reader, onProgress, tableChoice(reader.schema.relations, globs)) };
  } finally {
    await reader.close();
  }
}
