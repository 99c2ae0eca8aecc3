import type { Policy } from "../../policy/policy.ts";
import type { Activity } from "./activity.ts";
import type { Comparison } from "./comparison.ts";
import type { Matrix } from "./matrix.ts";
import type { RoleReview } from "./role-review.ts";

/** All that the page is made from. */
export interface Review {
  readonly policy: Policy;
  /** What to call the database, or all of them. Never a URL. */
  readonly database: string;
  readonly roles: readonly RoleReview[];
  /** `--role` left other roles out. */
  readonly isPartial: boolean;
  /** One for each database. */
  readonly matrices: readonly Matrix[];
  readonly comparison: Comparison | undefined;
  readonly activity: Activity | undefined;
}
