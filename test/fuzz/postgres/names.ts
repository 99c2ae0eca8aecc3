import pg from "pg";

// The names that a caller could aim an alias at.

export function namesIn(sql) {
  const tokens = sql.replace(/'[^']*'/g, "").matchAll(/"([^"]+)"|(?<![\w$])[a-z_]\w*/g);
  return [...new Set([...tokens].map(([bare, quoted]) => quoted ?? bare))].sort();
}

/** Such a CTE stands in for a table. Only a caller who guessed the name can write one, and must learn nothing by it. */
export const shadowsRandomName = (sql) => /WITH (RECURSIVE )?"\w*[0-9a-f]{24}/.test(sql);

/**
 * The names in the SQL that the server writes for these tables, read off the wire: even random ones, if the twins
 * share them. `askers` send a query to each twin.
 */
export async function generatedNames(askers, tables) {
  const reads = tables.map((table) => `SELECT count(*) FROM ${table} WHERE id = 1 AND n IN (1, 2) GROUP BY id`);
  const { prototype } = pg.Connection;
  const { parse } = prototype;
  let sent;
  prototype.parse = function (statement, ...rest) {
    if (statement.text.includes("GROUP BY id")) sent.push(statement.text);
    return parse.call(this, statement, ...rest);
  };
  try {
    const names = [];
    for (const ask of askers) {
      sent = [];
      await ask(reads.join(" UNION ALL "));
      if (sent.length === 0) throw new Error("The server's SQL was not seen on the wire.");
      names.push(namesIn(sent.join(" ")));
    }
    return names[0].filter((name) => names[1].includes(name));
  } finally {
    prototype.parse = parse;
  }
}
