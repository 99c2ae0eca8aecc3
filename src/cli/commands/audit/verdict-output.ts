import type { Fault, Place, Verdict } from "../../../owner/audit/verdict.ts";
import { type VerifyOptions, verify } from "../../../owner/audit/verify.ts";
import { counted } from "../../../owner/counted.ts";
import { EXIT, print, printJson, withProgress } from "../../terminal.ts";

const MOST_TORN_SHOWN = 10;

export async function runVerify(options: VerifyOptions & { readonly json?: boolean }): Promise<void> {
  const verdict = await withProgress((onProgress) => verify(options, onProgress));
  if (options.json) printJson(verdict);
  else (verdict.verified ? printSuccess : printFailure)(verdict);
  if (!verdict.verified) process.exitCode = EXIT.failed;
}

function printSuccess({ files, torn, continues_earlier_file }: Verdict): void {
  for (const { file, chained, unchained, piped, last_hash } of files) {
    print(`${file}: ${counted(chained, "chained line")}${last_hash ? `, last hash ${last_hash}` : ""}`);
    if (unchained > 0) print(`  Not checked: ${counted(unchained, "line")} from before the chain began.`);
    if (piped > 0) print(`  ${counted(piped, "line")} went to a pipe, where each server has a chain of its own.`);
  }
  for (const { file, line } of torn.slice(0, MOST_TORN_SHOWN)) {
    print(`${file}: line ${line} is torn, as by a crash or a full disk, and was skipped.`);
  }
  if (torn.length > MOST_TORN_SHOWN) print(`More are torn: --json lists all ${torn.length}.`);
  if (continues_earlier_file) print("The log goes on from an older file. To check that too, name both after --verify.");
  print("Verified. A cut tail would not show: keep the last hash elsewhere, and pass it to --expect next time.");
}

function printFailure({ files, faults, missing_hashes, complete }: Verdict): void {
  const names = files.map(({ file }) => file).join(", ");
  const hasGenuineLine = files.some(({ chained }) => chained > 0);
  if (!hasGenuineLine && faults.length === 0) {
    print(`${names}: no line is chained. A server chains its lines while its policy has an audit_key_file.`);
  } else if (!hasGenuineLine && files.some(({ under_other_keys }) => under_other_keys > 0)) {
    print(`${names}: this is not the key that the log was chained with. Pass that to --key-file.`);
  } else for (const fault of faults) print(`${fault.file}: ${describe(fault)}`);
  for (const hash of missing_hashes)
    print(`No line has the hash ${hash}: the log was cut, or that line is in another file.`);
  if (faults.some(({ kind, other }) => kind === "moved" && other?.line === 0))
    print("If this is several rotated files in one, name each of them after --verify instead.");
  if (!complete) print("There are too many faults to read on.");
  print("Not verified.");
}

function describe({ kind, file, line, last_line = line, other }: Fault): string {
  const [lines, was] = last_line > line ? [`lines ${line} to ${last_line}`, "were"] : [`line ${line}`, "was"];
  const nameOf = (place: Place | undefined): string => {
    const where = place?.line === 0 ? "the start" : `line ${place?.line}`;
    return place?.file === file ? where : `${where} of ${place?.file}`;
  };
  switch (kind) {
    case "changed":
      return `${lines} ${was} changed.`;
    case "removed":
      return `${lines} ${was} written after a line that has been removed.`;
    case "moved":
      return `${lines} ${was} written to follow ${nameOf(other)}, and does not: lines were moved or put in between.`;
    case "repeated":
      return `${lines} ${was} repeated from ${nameOf(other)}.`;
    case "added":
      return `${lines} ${was} added without a hash, or lost it, after the chain began.`;
    case "damaged":
      return `${lines} ${was} changed or added: the text is no audit entry, and no server found it torn.`;
    case "other key":
      return `${lines} ${was} changed, or chained with another key. Pass each key to a --key-file of its own.`;
  }
}
