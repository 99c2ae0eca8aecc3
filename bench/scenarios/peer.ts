import { readQueries } from "../../scripts/query-folder.ts";
import { inMs, interleave, median, milliseconds, peakMegabytes } from "../measure.ts";
import { startOurs, startPeer } from "../servers.ts";
import { POLICY, shopDatabase, WORK } from "../shop.ts";

export default async function ({ folder, scale, peer, queries, report }) {
  if (!peer) return console.log("  skipped: pass --peer with the command that starts DBHub");
  const db = shopDatabase(folder, 1_000_000 * scale);
  const starts = { ours: () => startOurs(folder, db, POLICY), peer: () => startPeer(folder, db, peer) };
  const compare = (label, times, atMost) =>
    report(label, times.ours / times.peer, "×", { atMost, detail: `${inMs(times.ours)} against ${inMs(times.peer)}` });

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
  compare("launch to first answer", { ours: median(launches.ours), peer: median(launches.peer) }, 0.7);

  const servers = { ours: await starts.ours(), peer: await starts.peer() };
  const many = { rounds: 2000, warmUps: 500 };
  const few = { rounds: scale > 1 ? 3 : 9 };
  compare("point query", await race(servers, WORK.point, many), 2);
  compare("200-row page", await race(servers, WORK.page, many), 2);
  compare("scan and group", await race(servers, () => WORK.group, few), 1.05);
  compare("random-access join", await race(servers, () => WORK.join, few), 0.7);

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
  if (queries) compare("the --queries folder, sum of medians", await raceFolder(folder, queries, peer));
}

function race({ ours, peer }, sqlFor, options) {
  return interleave(
    { ours: (round) => ours.query(sqlFor(round)), peer: (round) => peer.query(sqlFor(round)) },
    options,
  );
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
