import { inMs, interleave } from "./measure.ts";
import { startOurs, startPeer } from "./servers.ts";
import { POLICY, WORK } from "./shop.ts";

export const HOW_TO_GET_PEER = "skipped: pass --peer with the command that starts DBHub";
const JOIN = "SELECT c.country, sum(o.amount) FROM orders o JOIN customers c ON c.id = o.customer_id GROUP BY 1";

/** For a long query. The larger data has just been written, so it needs no warming up. */
export const fewRounds = (scale) => (scale > 1 ? { rounds: 3, warmUps: 0 } : { rounds: 9 });

/** The median time of our server and of the peer, for the same SQL. */
export function race({ ours, peer }, sqlFor, options) {
  return interleave(
    { ours: (round) => ours.query(sqlFor(round)), peer: (round) => peer.query(sqlFor(round)) },
    options,
  );
}

/** Gives a function that reports our time over the peer's. */
export const comparer = (report) => (label, times, atMost) =>
  report(label, times.ours / times.peer, "×", { atMost, detail: `${inMs(times.ours)} against ${inMs(times.peer)}` });

/** The race on a database server. */
export async function raceOn(engine, url, { folder, scale, peer, report }, targets) {
  const servers = { ours: await startOurs(folder, url, POLICY), peer: await startPeer(folder, url, peer) };
  const compare = comparer(report);
  const [many, few] = [{ rounds: 2000, warmUps: 500 }, fewRounds(scale)];
  compare(`${engine}: point query`, await race(servers, WORK.point, many), targets.point);
  compare(`${engine}: 200-row page`, await race(servers, WORK.page, many), targets.page);
  compare(`${engine}: scan and group`, await race(servers, () => WORK.group, few));
  compare(`${engine}: join`, await race(servers, () => JOIN, few));
  await Promise.all(Object.values(servers).map((server) => server.close()));
}
