import { describe } from "vitest";
import { answerTests } from "./answers.ts";
import { columnsReadTests } from "./columns-read.ts";
import { compactSchemaTests } from "./compact-schema.ts";
import { auditDrills } from "./faults/audit.ts";
import { lockDrills } from "./faults/locks.ts";
import { malformedDrills } from "./faults/malformed.ts";
import { stoppingDrills } from "./faults/stopping.ts";
import { loadDrills } from "./faults/under-load.ts";
import type { Harness } from "./harness.ts";
import { lookupTests } from "./lookups.ts";
import { maskTests } from "./masks.ts";
import { summaryTests } from "./summaries.ts";
import { textMaskTests } from "./text-masks.ts";
import { hiddenDataTests } from "./twins/hidden-data.ts";
import { hiddenRowTests } from "./twins/hidden-rows.ts";
import { nameCaptureTests } from "./twins/name-capture.ts";
import { rowOrderTests } from "./twins/row-order.ts";
import { viaTests } from "./via.ts";

/** What every engine promises. */
export function sharedSuite(harness: Harness) {
  describe("answers", () => answerTests(harness));
  compactSchemaTests(harness);
  describe("masks", () => maskTests(harness));
  describe("summaries", () => summaryTests(harness));
  describe("masks of text and JSON", () => textMaskTests(harness));
  describe("look-ups", () => lookupTests(harness));
  describe("the columns in the audit log", () => columnsReadTests(harness));
  describe("via", () => viaTests(harness));

  // The last three are the three rules of docs/architecture.md.
  describe("twins", () => {
    describe("hidden data does not show", () => hiddenDataTests(harness));
    describe("no name of the caller's reaches the owner's SQL", () => nameCaptureTests(harness));
    describe("nothing of the caller's runs on a hidden row", () => hiddenRowTests(harness));
    describe("hidden data does not decide the order of rows", () => rowOrderTests(harness));
  });

  describe("faults", () => {
    describe("stopping", () => stoppingDrills(harness));
    describe("under load", () => loadDrills(harness));
    describe.runIf(harness.locks)("locks", () => lockDrills(harness));
    describe("malformed input", () => malformedDrills(harness));
    describe("the audit log", () => auditDrills(harness));
  });
}
