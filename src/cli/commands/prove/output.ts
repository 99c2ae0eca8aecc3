import { counted } from "../../../owner/counted.ts";
import type { Proof } from "../../../owner/prove/evidence.ts";
import { prove } from "../../../owner/prove/prove.ts";
import type { ProveOptions } from "../../../owner/prove/scratch.ts";
import { EXIT, print, printJson, withProgress } from "../../terminal.ts";
import { inWorkspace } from "./workspace.ts";

const MOST_SHOWN = 15;

export function runProve(options: ProveOptions & { json?: boolean }): Promise<void> {
  return inWorkspace(async (workspace) => {
    const proof = await withProgress((onProgress) => prove(options, workspace, onProgress));
    (options.json ? printJson : printProof)(proof);
    if (proof.verdict !== "pass") process.exitCode = EXIT.failed;
  });
}

function printProof(proof: Proof): void {
  const { logged_queries, verdict, meaning } = proof;
  const { changed_values, removed_rows, compared, failed, inconclusive, untouched, unread, differences } = proof;
  const list = (items: readonly string[], most = MOST_SHOWN): void => {
    for (const item of items.slice(0, most)) print(`  ${item}`);
    if (items.length > most) print(`  and ${items.length - most} more (--json lists all)`);
  };
  const section = (heading: string, items: readonly string[], most?: number): void => {
    if (items.length > 0) print(heading);
    list(items, most);
  };
  print(`Twin: ${changed_values} hidden values scrambled, ${removed_rows} hidden rows removed.`);
  list(proof.scrambled);
  print(
    `Sent both twins ${counted(proof.probes, "probe")}, the named queries, and ${logged_queries} from the audit log.`,
  );
  print(`Compared the replies to ${counted(compared, "call")}.`);
  if (failed > 0) print(`${failed} more got the same error from both, and read no data.`);
  if (inconclusive > 0) print(`${inconclusive} more hit a limit or change on every call, and show nothing.`);
  section("Probes that should have run, and got an error:", proof.failed_probes);
  section("Cut to a sample, so that a leak through their other rows would not show:", proof.cut_tables);
  section("Not read, and filled with made-up values:", proof.made_up);
  section("Not rebuilt, and so not tested:", proof.not_rebuilt);
  // In full, since a pass means no more than this list allows.
  section("Not tested:", untouched, Infinity);
  print();
  if (verdict === "fail") {
    const { length } = differences;
    const finding = length === 1 ? "1 reply differs, so it depends" : `${length} replies differ, so they depend`;
    print(`FAIL: ${finding} on hidden data:`);
    list(differences);
  } else if (verdict === "pass") print("PASS: no reply differs.");
  else if (changed_values + removed_rows === 0) print("INCONCLUSIVE: nothing was scrambled.");
  else {
    print(`INCONCLUSIVE: ${counted(unread.length, "column")} could not be compared:`);
    list(unread);
  }
  print(meaning);
}
