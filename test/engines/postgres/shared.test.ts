import { describePostgres } from "../../support/postgres.ts";
import { sharedSuite } from "../shared/suite.ts";
import { postgresHarness } from "./harness.ts";

describePostgres("PostgreSQL", () => sharedSuite(postgresHarness));
