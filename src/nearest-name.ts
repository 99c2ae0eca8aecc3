import { distance } from "fastest-levenshtein";

const LONGEST_NAME_COMPARED = 200;

/** The candidate most like `written`, if it is close enough to be what was meant. */
function nearestName(written: string, candidates: Iterable<string>): string | undefined {
  const wanted = written.slice(0, LONGEST_NAME_COMPARED).toLowerCase();
  let nearest: string | undefined;
  let shortest = Math.max(2, Math.floor(wanted.length / 2)) + 1;
  for (const candidate of candidates) {
    const edits = distance(wanted, candidate.toLowerCase());
    if (edits < shortest) [nearest, shortest] = [candidate, edits];
  }
  return nearest;
}

/** A sentence to append to a message, with its leading space; empty when nothing is near. */
export function didYouMean(written: string, candidates: Iterable<string>): string {
  const nearest = nearestName(written, candidates);
  return nearest === undefined ? "" : ` Did you mean "${nearest}"?`;
}
