import { accessSync, constants } from "node:fs";
import { dirname } from "node:path";
import { messageOf, Refusal } from "../../../errors.ts";
import { unavailable } from "../../../guard/refusals.ts";
import { faultOf } from "../file/driver.ts";

/** For a failure of the file or the machine. SQLite's own text may name hidden tables, so only the owner gets it. */
export function describeFault(error: unknown, file: string): Refusal {
  const cause = `${file}: ${messageOf(error)}`;
  switch (faultOf(error)) {
    case "no room":
      return new Refusal("RESOURCE_LIMIT", "The server ran out of memory or temporary space for this query.", {
        hint: "Sort, group and join fewer rows.",
        forOwner: `${cause}. Temporary files go to SQLITE_TMPDIR, else TMPDIR.`,
      });
    case "cannot open":
      return unavailable(`${cause}.${whyNotOpened(file)}`);
    case "statement":
      return new Refusal("QUERY_FAILED", "SQLite cannot read one of the query's tables.", {
        hint: "Use other tables. The owner will find the cause in the server's log.",
        forOwner: cause,
      });
    default:
      return unavailable(cause + (permits(file, constants.R_OK) ? "" : `.${whyNotOpened(file)}`));
  }
}

function whyNotOpened(file: string): string {
  if (!permits(file, constants.R_OK)) return " This user has no permission to read the file.";
  if (permits(dirname(file), constants.W_OK))
    return " If a writer crashed or left a -wal file, open the file once with write access.";
  return (
    " Its folder is read-only, and a database in WAL mode needs to create -wal and -shm files beside it." +
    " Make the folder writable, or run PRAGMA journal_mode = DELETE on the database."
  );
}

function permits(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}
