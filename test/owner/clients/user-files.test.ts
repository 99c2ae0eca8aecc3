import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { claudeDesktopFile } from "../../../src/owner/clients/user-files.ts";
import { tempFolder } from "../../support/files.ts";

const PACKAGE = "Local/Packages/Claude_pzs8sxrjxfjjc";
const USUAL = "Roaming/Claude/claude_desktop_config.json";
const PACKAGED = `${PACKAGE}/LocalCache/${USUAL}`;

test.each([
  ["no package", [], USUAL],
  ["a new package", [`${PACKAGE}/Settings/settings.dat`], PACKAGED],
  ["a package with a file of its own", [USUAL, PACKAGED], PACKAGED],
  ["a package that still reads the usual file", [USUAL, `${PACKAGE}/Settings/settings.dat`], USUAL],
])("Claude Desktop's file on Windows, with %s", (_, files, expected) => {
  const root = tempFolder();
  for (const file of files) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), "{}");
  }
  const env = { APPDATA: join(root, "Roaming"), LOCALAPPDATA: join(root, "Local") };
  expect(claudeDesktopFile({ platform: "win32", env })).toBe(join(root, expected));
});
