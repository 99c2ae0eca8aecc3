import { sharedSuite } from "../shared/suite.ts";
import { sqliteHarness } from "./harness.ts";

sharedSuite(sqliteHarness);
