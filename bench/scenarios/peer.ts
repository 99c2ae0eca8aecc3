import { DatabaseSync } from "@photostructure/sqlite";
import { readQueries } from "../../scripts/query-folder.ts";
import { interleave, median, milliseconds, peakMegabytes } from "../measure.ts";
import { comparer, fewRounds, HOW_TO_GET_PEER, race } from "../race.ts";
import { startOurs, startPeer } from "../servers.ts";
import { POLICY, shopDatabase, WORK, withTables } from "../shop.ts";

export default async function ({ folder, scale, peer, queries, report }) {
  if (!peer) return console.log(`  ${HOW_TO_GET_PEER}`);
  const db = shopDatabase(folder, 1_000_000 * scale);
  const starts = { ours: () => startOurs(folder, db, POLICY), peer: () => startPeer(folder, db, peer) };
  const compare = comparer(report);

  const launches = { ours: [], peer: [] };
  for (let round = 0; round < 11; round++) {
    for (const [side, start] of Object.entries(starts)) {
      let server;
      const launch = async () => {
        server = await start();
        await server.query(WORK.point(round));
      };
      launches[side].push(await milliseconds(launch));
      await server.close();
    }
  }
  compare("launch to first answer", { ours: median(launches.ours), peer: median(launches.peer) }, 0.35);

  const servers = { ours: await starts.ours(), peer: await starts.peer() };
  const many = { rounds: 2000, warmUps: 500 };
  const few = fewRounds(scale);
  compare("point query", await race(servers, WORK.point, many), 1.5);
  compare("200-row page", await race(servers, WORK.page, many), 1.2);
  compare("scan and group", await race(servers, () => WORK.group, few), 0.85);
  compare("random-access join", await race(servers, () => WORK.join, few), 0.5);

  for (const [side, server] of Object.entries(servers)) {
    const result = await server.query(WORK.page(0));
    const detail = `${Buffer.byteLength(JSON.stringify(result))} in the whole result`;
    report(`200-row page, text block: ${side}`, Buffer.byteLength(result.content[0].text), "bytes", { detail });
    report(
      `peak private memory in the join: ${side}`,
      await peakMegabytes(server.pid, () => server.query(WORK.join)),
      "MB",
    );
    await server.close();
  }
  await raceUnderFilter({ folder, db, peer, few }, compare);
  if (queries) compare("the --queries folder, sum of medians", await raceFolder(folder, queries, peer));
}

/** It keeps 80% of the orders, and no index serves it. The peer gets it written into each query. */
const FILTER = "tenant_id % 5 <> 0";

async function raceUnderFilter({ folder, db, peer, few }, compare) {
  const policy = withTables({ ...POLICY.tables, orders: { ...POLICY.tables.orders, rows: FILTER } });
  const servers = { ours: await startOurs(folder, db, policy), peer: await startPeer(folder, db, peer) };
  const writer = new DatabaseSync(db, { timeout: 60_000 });
  writer.exec("PRAGMA synchronous = OFF");
  const commit = () => writer.exec("UPDATE orders SET amount = amount + 1 WHERE id = 1");
  const afterCommit = (sqlFor, options) => {
    const byHand = (round) => sqlFor(round).replace("FROM orders", `FROM (SELECT * FROM orders WHERE ${FILTER})`);
    const works = {
      ours: (round) => servers.ours.query(sqlFor(round)),
      peer: (round) => servers.peer.query(byHand(round)),
    };
    return interleave(works, { ...options, before: commit });
  };
  const many = { rounds: 1000, warmUps: 500 };
  const lookUp = (round) => `SELECT * FROM orders WHERE id = ${round * 100 + 1}`;
  const latest = () => "SELECT * FROM orders ORDER BY id DESC LIMIT 10";
  compare("filtered, after a commit: key look-up", await afterCommit(lookUp, many), 3);
  compare("filtered, after a commit: 200-row page", await afterCommit(WORK.page, many));
  compare("filtered, after a commit: scan", await afterCommit(() => WORK.scan, { rounds: 3 * few.rounds }), 1.2);
  compare("filtered, after a commit: scan and group", await afterCommit(() => WORK.group, few), 1.2);
  compare("filtered, after a commit: join", await afterCommit(() => WORK.join, few));
  compare("filtered, after a commit: the last ten by key", await afterCommit(latest, few));
  writer.close();
  await Promise.all(Object.values(servers).map((server) => server.close()));
}

async function raceFolder(folder, queries, peer) {
  const total = { ours: 0, peer: 0 };
  for (const [db, statements] of readQueries(queries, folder)) {
    const servers = {
      ours: await startOurs(folder, db, { allowed_statements: ["SELECT"], limits: POLICY.limits }, [
        "--toolset",
        "standard",
      ]),
      peer: await startPeer(folder, db, peer),
    };
    // DBHub fails on a comment after the last semicolon.
    for (const sql of statements.map((statement) => statement.replace(/;\s*--.*\s*$/, ""))) {
      const times = await race(servers, () => sql, { rounds: 5 });
      for (const side of Object.keys(total)) total[side] += times[side];
    }
    await Promise.all(Object.values(servers).map((server) => server.close()));
  }
  return total;
}
