import type { ScratchSession } from "./scratch-session.ts";

// A change to many rows, less those that the server or the change itself rejects. The errors are caught on the server,
// so the values that they quote reach neither its log nor us.

const CREATE_FUNCTION = `CREATE FUNCTION pg_temp.each_that_fits(change text, items jsonb[]) RETURNS int8[]
  LANGUAGE plpgsql AS $$
  DECLARE
    done int8[];
    unwanted int8[];
    half int := cardinality(items) / 2;
  BEGIN
    EXECUTE change INTO done, unwanted USING items;
    IF unwanted IS NOT NULL THEN RAISE 'undo'; END IF;
    RETURN done;
  EXCEPTION
    WHEN insufficient_resources OR system_error THEN RAISE;
    WHEN OTHERS THEN
      IF unwanted IS NOT NULL THEN
        RETURN pg_temp.each_that_fits(change,
          ARRAY(SELECT item FROM unnest(items) item WHERE (item ->> 0)::int8 <> ALL (unwanted)));
      END IF;
      IF half = 0 THEN RETURN NULL; END IF;
      RETURN pg_temp.each_that_fits(change, items[:half]) || pg_temp.each_that_fits(change, items[half + 1:]);
  END $$`;

const CALL = `SELECT pg_catalog.unnest(
  pg_temp.each_that_fits($1, ARRAY(SELECT pg_catalog.jsonb_array_elements($2::jsonb))))`;

/** A number that tells it from the others, and then values as text. */
export type Item = readonly [number, ...(string | null)[]];

/** In a change: its items, as a table with the one column `item`. */
export const ITEMS = "pg_catalog.unnest($1) AS items (item)";

/** Once for each session. */
export async function prepareEachThatFits(session: ScratchSession): Promise<void> {
  await session.run(CREATE_FUNCTION);
}

/**
 * `change` reads `ITEMS`, and gives one row: the numbers of the items that it took, and of those among them that it
 * wants undone, or NULL. Returns the numbers of the items that stay.
 */
export async function eachThatFits(session: ScratchSession, change: string, items: readonly Item[]): Promise<number[]> {
  return items.length === 0 ? [] : (await session.list(CALL, [change, JSON.stringify(items)])).map(Number);
}
