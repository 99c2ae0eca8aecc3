import type { Command } from "commander";

export function addAudit(program: Command): void {
  program.command("audit").description("read the audit log");
}
