import { counted } from "../../../owner/counted.ts";
import type { SharedOptions } from "../../../owner/options.ts";
import type { Proof } from "../../../owner/prove/evidence.ts";
import { prove } from "../../../owner/prove/prove.ts";
import { EXIT, print, printJson, withProgress } from "../../terminal.ts";
import { inPrivateFolder } from "./private-folder.ts";

const MOST_SHOWN = 15;

export function runProve(options: SharedOptions & { json?: boolean }): Promise<void> {
  return inPrivateFolder(async (folder) => {
    const proof = await withProgress((onProgress) => prove(options, folder, onProgress));
    (options.json ? printJson : printProof)(proof);
    if (proof.verdict !== "pass") process.exitCode = EXIT.failed;
  });
}

function printProof(proof: Proof): void {
  const { logged_queries, verdict, meaning } = proof;
  const { changed_values, removed_rows, compared, failed, inconclusive, untouched, unread, differences } = proof;
  const list = (items: readonly string[]): void => {
    for (const item of items.slice(0, MOST_SHOWN)) print(`  ${item}`);
    if (items.length > MOST_SHOWN) print(`  and ${items.length - MOST_SHOWN} more (--json lists all)`);
  };
  print(`Twin: ${changed_values} hidden values scrambled, ${removed_rows} hidden rows removed.`);
  print(`Sent both twins generated probes and named queries, and ${logged_queries} from the audit log.`);
  print(`Compared the replies to ${counted(compared, "call")}.`);
  if (failed > 0) print(`${failed} more got the same error from both, and read no data.`);
  if (inconclusive > 0) print(`${inconclusive} more hit a limit or change on every call, and show nothing.`);
  if (untouched.length > 0) print("Left as it is, and so not tested:");
  list(untouched);
  print();
  if (verdict === "fail") {
    print(`FAIL: ${differences.length} replies differ, so they depend on hidden data:`);
    list(differences);
  } else if (verdict === "pass") print("PASS: no reply differs.");
  else if (changed_values + removed_rows === 0) print("INCONCLUSIVE: nothing was scrambled.");
  else {
    print(`INCONCLUSIVE: ${counted(unread.length, "column")} could not be compared:`);
    list(unread);
  }
  print(meaning);
}
