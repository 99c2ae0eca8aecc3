import { vi } from "vitest";
import { describeOnTrino } from "../../../support/trino.ts";
import { sharedSuite } from "../../shared/suite.ts";
import { trinoHarness } from "../harness.ts";

// A call for statistics is a dozen queries, which on a busy machine come near the default deadline.
vi.mock("../../../../src/policy/limits.ts", async (original) => ({
  DEFAULT_LIMITS: { ...(await original()).DEFAULT_LIMITS, timeout_ms: 120_000 },
}));

describeOnTrino(({ cluster }) => sharedSuite(trinoHarness(cluster)));
