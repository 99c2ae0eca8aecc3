import { setTimeout } from "node:timers/promises";
import { DatabaseSync } from "@photostructure/sqlite";
import { inMs, interleave, median, milliseconds } from "../measure.ts";
import { startOurs } from "../servers.ts";
import { bareDriver, POLICY, shopDatabase, WORK, withTables } from "../shop.ts";
import { textMasks } from "../text-masks.ts";

const JOIN = "SELECT s.plan, count(*) FROM customers c JOIN subscribers s ON s.email = c.email GROUP BY 1";

export default async function ({ folder, scale, report }) {
  const db = shopDatabase(folder, 2_000_000 * scale);
  await pseudonymJoin(folder, db, scale, report);
  await tenantFilter(folder, db, scale, report);
  await textMasks({ folder, scale, report });
}

async function pseudonymJoin(folder, db, scale, report) {
  const masks = { email: "pseudonym" };
  const tables = {
    customers: { public_columns: ["id", "country"], masks },
    subscribers: { public_columns: ["id", "plan"], masks },
  };
  const [ours, bare] = [await startOurs(folder, db, withTables(tables)), bareDriver(db)];
  report("join on a pseudonym, first time", await milliseconds(() => ours.query(JOIN)), "ms", { atMost: 3000 * scale });
  const times = await interleave({ ours: () => ours.query(JOIN), bare: () => bare.query(JOIN) }, { rounds: 7 });
  const detail = `${inMs(times.ours)} against ${inMs(times.bare)}`;
  report("join on a pseudonym, over the raw join's time", times.ours / times.bare, "×", { atMost: 1.5, detail });
  bare.close();
  await ours.close();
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
