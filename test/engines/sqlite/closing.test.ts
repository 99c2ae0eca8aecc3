import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test, vi } from "vitest";
import { Attachment } from "../../../src/engines/sqlite/file/attachment.ts";
import { Rehearsal } from "../../../src/engines/sqlite/guard/rehearsal.ts";
import { SqliteSession } from "../../../src/engines/sqlite/guard/session.ts";
import { writeSqlite } from "../../support/files.ts";

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

// A worker that serves more tenants than it keeps connections for closes one on every call.
const CLOSED = {
  connection() {
    const file = Attachment.open(writeSqlite("CREATE TABLE t (id)"));
    file.end();
    const session = new SqliteSession(file, () => {});
    session.close();
    return session.source;
  },
  rehearsal() {
    const rehearsal = new Rehearsal({ tables: [], searchable: [] }, () => {});
    rehearsal.close();
    return rehearsal;
  },
};

test.each(Object.keys(CLOSED))("a closed %s gives its memory back", async (kind) => {
  const closed = new WeakRef(CLOSED[kind]());
  await vi.waitFor(
    () => {
      collectGarbage();
      expect(closed.deref() === undefined).toBe(true);
    },
    { timeout: 5000 },
  );
});
