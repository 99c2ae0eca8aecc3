import type { Target } from "../../gateway/known-engines.ts";
import type { OnProgress } from "../options.ts";
import { UnmaskedReader } from "../unmasked-reader.ts";
import { judgeTables } from "./judge/judge-tables.ts";
import type { TableVerdict } from "./judge/verdict.ts";

/** The reader comes back closed, for its schema and dialect. */
export async function judgeDatabase(
  target: Target,
  onProgress: OnProgress,
): Promise<{ reader: UnmaskedReader; tables: TableVerdict[] }> {
  const reader = await UnmaskedReader.open(target);
  return { reader, tables: await judgeTables(reader, onProgress).finally(() => reader.close()) };
}
