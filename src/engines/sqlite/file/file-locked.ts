import type { RefusalDetails } from "../../../errors.ts";
import { Locked } from "../../../guard/query.ts";

/** The gateway sends the call again until its deadline, and frees its worker in between. */
export class FileLocked extends Locked {
  override readonly message = "The database is locked by a writer.";
  override readonly details: RefusalDetails;

  constructor(file: string) {
    super();
    this.details = {
      hint: "Wait a moment and try again.",
      forOwner: `${file}: database is locked, or is being written. See "The file" in docs/limits.md.`,
    };
  }
}
