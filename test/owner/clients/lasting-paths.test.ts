import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { lastingPaths } from "../../../src/owner/clients/lasting-paths.ts";
import { tempFolder } from "../../support/files.ts";

const NVM = ".nvm/versions/node/v22.1.0";
const FNM = "fnm/node-versions/v22.1.0/installation";
const MISE = "mise/installs/node";

/** Lays out an installation. Each link, by its path, leads to a file or folder. */
function install({ node = "usr/bin/node", script = "app/cli.js", links = {}, onPath = "none", calledAs = script }) {
  const root = tempFolder();
  const made = (path) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    return join(root, path);
  };
  for (const file of [node, script, "other/bin/node"]) writeFileSync(made(file), "");
  for (const [link, target] of Object.entries(links)) symlinkSync(join(root, target), made(link));
  const launch = {
    node: made(node),
    script: made(script),
    calledAs: join(root, calledAs),
    searchPath: join(root, onPath),
  };
  return JSON.parse(JSON.stringify(lastingPaths(launch)).replaceAll(`${root}/`, ""));
}

describe.skipIf(process.platform === "win32")("the paths in an entry", () => {
  test.each([
    ["Homebrew", "brew/Cellar/node@22/22.1.0_1", "brew/opt/node@22"],
    ["snap", "snap/node/10245", "snap/node/current"],
    ["Scoop", "scoop/apps/nodejs/22.1.0", "scoop/apps/nodejs/current"],
    ["fnm", FNM, "fnm/aliases/default"],
    ["mise", `${MISE}/22.1.0`, `${MISE}/latest`],
    ["mise, beside a newer Node", `${MISE}/22.1.0`, `${MISE}/22`],
    ["Nix", "nix/store/abc-nodejs-22.1.0", ".nix-profile"],
  ])("under %s, Node is named by the link that an upgrade moves", (_, folder, link) => {
    const found = install({ node: `${folder}/bin/node`, links: { [link]: folder }, onPath: ".nix-profile/bin" });
    expect(found).toEqual({ node: `${link}/bin/node`, script: "app/cli.js", warnings: [] });
  });

  test.each([
    ["nvm", NVM, {}],
    ["Volta", ".volta/tools/image/node/22.1.0", {}],
    ["asdf", ".asdf/installs/nodejs/22.1.0", {}],
    ["fnm, whose default is another Node", FNM, { "fnm/aliases/default": "other" }],
    ["fnm, in one shell only", FNM, { "fnm_multishells/1_2": FNM }],
  ])("under %s, a warning says that there is no such link", (_, folder, links) => {
    const node = `${folder}/bin/node`;
    const found = install({ node, links, onPath: "fnm_multishells/1_2/bin" });
    expect(found).toMatchObject({ node, warnings: [expect.stringContaining("no link to it outlasts")] });
  });

  test("a path without a version stays", () => {
    const found = install({ links: { "bin/node": "usr/bin/node" }, onPath: "bin" });
    expect(found).toEqual({ node: "usr/bin/node", script: "app/cli.js", warnings: [] });
  });

  const PNPM = "node_modules/.pnpm/app@1.2.3/node_modules/app";
  test.each([
    [{ script: `${PNPM}/cli.js`, links: { "node_modules/app": PNPM } }, "node_modules/app/cli.js"],
    [{ script: "app-1.2.3/cli.js", links: { "bin/app": "app-1.2.3/cli.js" }, calledAs: "bin/app" }, "bin/app"],
  ])("the script is named by a link too (%#)", (layout, script) => {
    expect(install(layout)).toMatchObject({ script, warnings: [] });
  });

  test.each([
    [{ script: ".npm/_npx/abc/node_modules/app/cli.js" }, "in a cache"],
    [{ node: `${FNM}/bin/node`, script: `${FNM}/lib/cli.js`, links: { "fnm/aliases/default": FNM } }, "one version"],
  ])("a script that will not last keeps its path, with a warning (%#)", (layout, warning) => {
    expect(install(layout)).toMatchObject({ script: layout.script, warnings: [expect.stringContaining(warning)] });
  });
});
