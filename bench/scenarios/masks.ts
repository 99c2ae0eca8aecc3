import { inMs, interleave, milliseconds } from "../measure.ts";
import { startOurs } from "../servers.ts";
import { bareDriver, shopDatabase, withTables } from "../shop.ts";
import { textMasks } from "../text-masks.ts";

const JOIN = "SELECT s.plan, count(*) FROM customers c JOIN subscribers s ON s.email = c.email GROUP BY 1";

export default async function ({ folder, scale, report }) {
  const db = shopDatabase(folder, 2_000_000 * scale);
  await pseudonymJoin(folder, db, scale, report);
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
