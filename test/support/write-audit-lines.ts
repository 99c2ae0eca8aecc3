// A process that does nothing but append: write-audit-lines.ts POLICY COUNT
import { AuditLog } from "../../src/gateway/audit/log.ts";
import { PolicyFile } from "../../src/gateway/policy-file.ts";
import { toSettings } from "../../src/gateway/settings.ts";

const [policy, count] = process.argv.slice(2);
const settings = toSettings({ policy });
const log = new AuditLog(settings.auditFile, new PolicyFile(policy), settings);
for (let at = 0; at < Number(count); at++) log.write({ tool: "test", decision: "allowed", sql: "x".repeat(at % 900) });
