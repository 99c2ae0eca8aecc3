// Installs the package elsewhere, from its tarball and from this repository's last commit, and runs the demo there.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const shell = (command, cwd) => execSync(command, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] });
const scratch = mkdtempSync(join(tmpdir(), "private-db-mcp-package-"));
try {
  shell(`npm pack --pack-destination "${scratch}"`);
  const sources = { tarball: join(scratch, readdirSync(scratch)[0]), git: `git+${pathToFileURL(".")}` };
  for (const [name, source] of Object.entries(sources)) {
    const folder = join(scratch, name);
    mkdirSync(folder);
    writeFileSync(join(folder, "package.json"), "{}");
    shell(`npm install "${source}"`, folder);
    assert(!existsSync(join(folder, "node_modules/@photostructure/sqlite/build")), "the driver was compiled");
    assert(existsSync(join(folder, "node_modules/private-db-mcp/dist/index.d.ts")), "the types are missing");

    const command = `"${join(folder, "node_modules", ".bin", "private-db-mcp")}"`;
    assert.match(shell(`${command} demo shop`, folder), /\*\*\*@EXAMPLE.*is restricted/s);
    shell(`${command} init --db shop/shop.db --out draft.yaml`, folder);
    shell(`${command} report --policy draft.yaml --out report.html`, folder);
    assert.match(shell(`node -p "import('private-db-mcp').then(console.log) && ''"`, folder), /openPrivateDatabase/);
    console.log(`Installed from ${name}, the package serves the demo.`);
  }
} finally {
  rmSync(scratch, { recursive: true });
}
