import { setTimeout } from "node:timers/promises";
import { DatabaseSync } from "@photostructure/sqlite";
import { inMs, interleave, median, milliseconds, peakMegabytes } from "../measure.ts";
import { startOurs } from "../servers.ts";
import { bareDriver, POLICY, shopDatabase, WORK, withTables } from "../shop.ts";

export default async function ({ folder, scale, report }) {
  const db = shopDatabase(folder, 2_000_000 * scale);
  const launches = [];
  for (let round = 0; round < 9; round++) {
    let server;
    const launch = async () => {
      server = await startOurs(folder, db, POLICY);
      await server.query(WORK.point(round));
    };
    launches.push(await milliseconds(launch));
    await server.close();
  }
  report("launch to first answer", median(launches), "ms", { atMost: 500 });

  const [ours, bare] = [await startOurs(folder, db, POLICY), bareDriver(db)];
  const works = [
    [
      "point query over stdio, with a parameter",
      (round) => ours.query("SELECT * FROM customers WHERE id = ?", [round + 1]),
      2,
    ],
    ["point query over stdio, new SQL each time", (round) => ours.query(WORK.point(round)), 2],
    ["200-row page over stdio", (round) => ours.query(WORK.page(round))],
  ];
  for (const [label, work, atMost] of works) {
    report(label, (await interleave({ work }, { rounds: 2000, warmUps: 2000 })).work, "ms", { atMost });
  }
  for (const name of ["scan", "group", "join"]) {
    const times = await interleave(
      { ours: () => ours.query(WORK[name]), bare: () => bare.query(WORK[name]) },
      { rounds: scale > 1 ? 3 : 7 },
    );
    const detail = `${inMs(times.ours)} against ${inMs(times.bare)}`;
    report(`${name}, over the bare driver's time`, times.ours / times.bare, "×", { atMost: 1.1, detail });
  }
  const peak = await peakMegabytes(ours.pid, async () => {
    for (const name of ["scan", "group", "join"]) await ours.query(WORK[name]);
  });
  report("peak private memory, server and query process", peak, "MB", { atMost: 200 });
  bare.close();
  await ours.close();
  await tenantFilter(folder, db, scale, report);
}

async function tenantFilter(folder, db, scale, report) {
  const orders = { ...POLICY.tables.orders, rows: "tenant_id = :tenant" };
  const target = { atMost: 100 * scale };
  const ours = await startOurs(folder, db, withTables({ orders }), ["--var", "tenant=7"]);
  const ask = () => milliseconds(() => ours.query(WORK.group));
  report("one tenant in 100, first time", await ask(), "ms", target);
  report("one tenant in 100, again", (await interleave({ ask }, { rounds: 21 })).ask, "ms", target);

  const writer = new DatabaseSync(db, { timeout: 5000 });
  const writing = setInterval(() => writer.exec("UPDATE orders SET amount = amount + 1 WHERE id = 7"), 100);
  const times = [];
  for (let round = 0; round < 40; round++) {
    // Long enough that every query finds a new commit.
    await setTimeout(110);
    times.push(await ask());
  }
  clearInterval(writing);
  writer.close();
  report("one tenant in 100, under ten commits a second", median(times), "ms", {
    ...target,
    detail: `slowest ${inMs(Math.max(...times))}`,
  });
  await ours.close();
}
