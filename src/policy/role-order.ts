import type { ErrorAt } from "../errors.ts";
import { didYouMean } from "../nearest-name.ts";
import type { WrittenRole } from "./document.ts";
import { BASE } from "./role.ts";

const LONGEST_LINE = 100;

/** The names of the roles, each after the one that it extends. Throws for a cycle or an unknown parent. */
export function roleOrder(roles: ReadonlyMap<string, WrittenRole>, hasBase: boolean, errorAt: ErrorAt): string[] {
  /** Adds to a line of heirs the ancestors of its last role. */
  function withAncestors(line: readonly string[]): readonly string[] {
    const name = line.at(-1) as string;
    const parent = roles.get(name)?.extends;
    const fail = (cause: string): Error => errorAt(["roles", name, "extends"], cause);
    if (parent === undefined) return line;
    if (!roles.has(parent)) {
      if (parent !== BASE) throw fail(`there is no role "${parent}".${didYouMean(parent, [...roles.keys(), BASE])}`);
      if (!hasBase) throw fail("base is the top level, which has no `tables`. List some there, or extend a role.");
      return line;
    }
    if (line.includes(parent)) {
      const cycle = [...line.slice(line.indexOf(parent)), parent].join(" extends ");
      throw fail(`a cycle: ${cycle}. Take one \`extends\` out.`);
    }
    if (line.length === LONGEST_LINE) throw fail(`more than ${LONGEST_LINE} roles extend one another in a row.`);
    return withAncestors([...line, parent]);
  }
  return [...new Set([...roles.keys()].flatMap((name) => withAncestors([name]).toReversed()))];
}
