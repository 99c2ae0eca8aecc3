import type { ErrorAt } from "../errors.ts";
import { didYouMean } from "../nearest-name.ts";
import type { WrittenRole } from "./document.ts";
import { BASE } from "./role.ts";

const LONGEST_LINE = 100;

/** The names of the roles, each after the one that it extends. Throws for a cycle or an unknown parent. */
export function parentsFirst(roles: ReadonlyMap<string, WrittenRole>, hasBase: boolean, errorAt: ErrorAt): string[] {
  const ordered = new Set<string>();
  for (const first of roles.keys()) {
    const line = [first];
    for (
      let name = first, parent = roles.get(first)?.extends;
      parent !== undefined;
      parent = roles.get(name)?.extends
    ) {
      const fail = (cause: string): Error => errorAt(["roles", name, "extends"], cause);
      if (!roles.has(parent)) {
        if (parent !== BASE) throw fail(`there is no role "${parent}".${didYouMean(parent, [...roles.keys(), BASE])}`);
        if (!hasBase) throw fail("base is the top level, which has no `tables`. List some there, or extend a role.");
        break;
      }
      if (line.includes(parent)) {
        const cycle = [...line.slice(line.indexOf(parent)), parent].join(" extends ");
        throw fail(`a cycle: ${cycle}. Take one \`extends\` out.`);
      }
      if (line.push(parent) > LONGEST_LINE) throw fail(`more than ${LONGEST_LINE} roles extend one another in a row.`);
      name = parent;
    }
    for (const name of line.reverse()) ordered.add(name);
  }
  return [...ordered];
}
