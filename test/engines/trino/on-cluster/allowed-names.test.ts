import { expect, test } from "vitest";
import {
  ALLOWED_FUNCTIONS,
  BARE_CALLS,
  BEFORE_PARENTHESIS,
  RESERVED,
} from "../../../../src/engines/trino/guard/allowed-names.ts";
import { describeOnTrino } from "../../../support/trino.ts";

/** Calls that SHOW FUNCTIONS does not list. */
const SYNTAX = `cast classifier coalesce current_time current_timestamp extract first format grouping if json_array
  json_exists json_object json_query json_value last localtime localtimestamp match_number next nullif position prev try
  try_cast`.split(/\s+/);

describeOnTrino(({ cluster }) => {
  const errorOf = (sql) =>
    cluster.run(sql).then(
      () => undefined,
      ({ errorName }) => errorName,
    );

  test("every function of the server is allowed, but for those that tell of the session", async () => {
    const listed = new Set((await cluster.run("SHOW FUNCTIONS")).rows.map(([name]) => name.toLowerCase()));
    expect([...listed].filter((name) => !ALLOWED_FUNCTIONS.has(name))).toEqual(["current_groups", "current_timezone"]);
    expect([...ALLOWED_FUNCTIONS].filter((name) => !listed.has(name)).sort()).toEqual(SYNTAX);
  });

  test("no word that may stand before a parenthesis is a function, listed or not, unless it is allowed", async () => {
    for (const word of BEFORE_PARENTHESIS) {
      // The operator NOT has a function of its own name.
      if (!ALLOWED_FUNCTIONS.has(word) && word !== "not")
        await expect(cluster.run(`SELECT "${word}"()`), word).rejects.toThrow(`Function '${word}' not registered`);
    }
    await expect(cluster.run('SELECT "fail"()')).rejects.toThrow("Unexpected parameters");
  });

  test("the reserved words are no names, and the other keywords are", async () => {
    for (const word of RESERVED) expect(await errorOf(`SELECT 1 AS ${word}`), word).toBe("SYNTAX_ERROR");
    const others = [...BEFORE_PARENTHESIS, ...ALLOWED_FUNCTIONS, ...BARE_CALLS].filter((word) => !RESERVED.has(word));
    expect(await errorOf(`SELECT ${others.map((word) => `1 AS ${word}`)}`)).toBeUndefined();
  });
});
