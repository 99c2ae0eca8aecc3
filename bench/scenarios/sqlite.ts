import { inMs, interleave, median, milliseconds, peakMegabytes } from "../measure.ts";
import { startOurs } from "../servers.ts";
import { bareDriver, POLICY, shopDatabase, WORK } from "../shop.ts";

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
}
