import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

type Machine = Pick<NodeJS.Process, "platform" | "env">;

const CLAUDE_FILE = join("Claude", "claude_desktop_config.json");
const CLAUDE_PACKAGE = "Claude_pzs8sxrjxfjjc";

export function applicationSettings({ platform, env }: Machine = process): string {
  if (platform === "darwin") return join(homedir(), "Library", "Application Support");
  if (platform === "win32") return env.APPDATA || join(homedir(), "AppData", "Roaming");
  return env.XDG_CONFIG_HOME || join(homedir(), ".config");
}

/**
 * Windows gives a packaged (MSIX) program a private AppData, and shows it the usual file only if the private one is
 * missing. So a new private file would hide the servers that the usual one lists.
 */
export function claudeDesktopFile(machine: Machine = process): string {
  const usual = join(applicationSettings(machine), CLAUDE_FILE);
  if (machine.platform !== "win32") return usual;
  const folder = join(machine.env.LOCALAPPDATA || join(homedir(), "AppData", "Local"), "Packages", CLAUDE_PACKAGE);
  const packaged = join(folder, "LocalCache", "Roaming", CLAUDE_FILE);
  return [packaged, usual].find((file) => existsSync(file)) ?? (existsSync(folder) ? packaged : usual);
}

export function devinFolder(): string {
  return join(process.platform === "win32" ? applicationSettings() : join(homedir(), ".config"), "devin");
}
