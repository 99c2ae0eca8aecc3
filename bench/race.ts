import { inMs, interleave } from "./measure.ts";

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
