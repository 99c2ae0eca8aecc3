import { asConfigError, ConfigError, messageOf, Refusal } from "../../errors.ts";
import type { RoleView } from "../../gateway/enforcer.ts";
import { counted } from "../counted.ts";
import type { OnProgress } from "../options.ts";
import { type RawCell, type RawRead, UnmaskedReader } from "../unmasked-reader.ts";
import type { Coverage } from "./coverage.ts";
import { HiddenValues } from "./hidden-values.ts";
import { layoutOf, planOf, type Reading } from "./plan.ts";
import { type Match, TableSearch } from "./table-search.ts";
import type { Share, ValueIndex } from "./value-index.ts";

const PROGRESS_EVERY_MS = 100;
const ROWS_PER_LOOK_AT_CLOCK = 256;

interface Tools {
  readonly index: ValueIndex;
  readonly coverage: Coverage;
  readonly onProgress: OnProgress;
}

/**
 * Gathers the hidden values, and then searches what is public for them. If they do not all fit into the index, it does
 * both once for each share of them.
 */
export async function scanDatabase(views: readonly [RoleView, ...RoleView[]], tools: Tools): Promise<Match[]> {
  const { index, coverage, onProgress } = tools;
  const reader = await UnmaskedReader.open(views[0].target);
  try {
    if (views.some(({ disclosure }) => disclosure.sourceVersion !== reader.schema.version))
      throw new ConfigError("The database's schema changed just now. Run the scan again.");
    const { sources, gathering, searching } = planOf(views, reader.schema);
    const hidden = new HiddenValues(sources, index);
    const searches = searching.map((reading) => ({ reading, search: new TableSearch(reading, hidden) }));
    const shares: Share[] = [{ part: 0, parts: 1 }];
    for (let share = shares.shift(); share; share = shares.shift()) {
      const pass = share.parts > 1 ? `, pass ${coverage.passes + 1} of ${coverage.passes + 1 + shares.length}` : "";
      const step = (what: string, at: number, all: readonly unknown[]) => (rows: string) =>
        onProgress(`${what}${pass}, table ${at + 1} of ${all.length}: ${rows}`);
      hidden.takeOnly(share);
      for (const [at, reading] of gathering.entries()) {
        const layout = layoutOf(reading);
        await readAll(
          reader,
          reading,
          layout.read,
          hidden.gatherer(layout),
          coverage,
          step("Hidden values", at, gathering),
        );
      }
      index.settle();
      if (index.sharesNeeded > 1) {
        shares.push(...split(share, index.sharesNeeded));
        continue;
      }
      for (const [at, { reading, search }] of searches.entries()) {
        await readAll(reader, reading, search.layout.read, search.add, coverage, step("Public columns", at, searches));
        search.endPass();
      }
      coverage.passes++;
    }
    return searches.flatMap(({ search }) => search.matches());
  } finally {
    await reader.close();
  }
}

function split({ part, parts }: Share, count: number): Share[] {
  return Array.from({ length: count }, (_, at) => ({ part: part + at * parts, parts: parts * count }));
}

/** A table that fails is noted, and the others are still read. */
async function readAll(
  reader: UnmaskedReader,
  reading: Reading,
  read: RawRead,
  onRow: (row: readonly RawCell[]) => void,
  coverage: Coverage,
  onProgress: OnProgress,
): Promise<void> {
  const tally = coverage.begin(reading, read);
  let shownAt = 0;
  const show = (): void => {
    if (performance.now() - shownAt < PROGRESS_EVERY_MS) return;
    shownAt = performance.now();
    onProgress(`${read.table.name}, ${counted(tally.rows, "row")}`);
  };
  show();
  try {
    tally.unreadable = await reader.readRaw(read, (row) => {
      onRow(row);
      tally.add(row);
      if (tally.rows % ROWS_PER_LOOK_AT_CLOCK === 0) show();
    });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    tally.failure = messageOf(asConfigError(error));
  }
}
