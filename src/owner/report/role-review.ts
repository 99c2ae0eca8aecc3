import type { SourceSchema } from "../../disclosure/source-schema.ts";
import type { Warning } from "../../disclosure/warning.ts";
import type { RoleView } from "../../gateway/enforcer.ts";
import type { Scrubber } from "./scrubber.ts";
import type { Suspicions } from "./sensitivity.ts";
import type { PeopleTable } from "./singling-out.ts";

export interface DatabaseReview {
  /** Set on a page that has several. */
  readonly name: string | undefined;
  readonly schema: SourceSchema;
  readonly scrubber: Scrubber;
  readonly suspicions: Suspicions;
  /** The engine's. */
  readonly advice: readonly Warning[];
  readonly keyWarnings: readonly string[];
}

export interface RoleReview {
  readonly view: RoleView;
  readonly database: DatabaseReview;
  readonly people: readonly PeopleTable[];
}

/** The policy's top level has no name. */
export const roleName = (name: string | null | undefined): string => name ?? "(default)";
export const nameOf = ({ view }: RoleReview): string => roleName(view.role.name);
