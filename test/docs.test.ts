import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import * as z from "zod";
import { createProgram } from "../src/cli/program.ts";
import { ERROR_CODES } from "../src/errors.ts";
import { policyDocument } from "../src/policy/document.ts";
import { DEFAULT_LIMITS } from "../src/policy/limits.ts";
import { BUILT_IN_TOOLS } from "../src/policy/tool-names.ts";
import { run } from "./support/command.ts";
import { tempFolder } from "./support/files.ts";
import { KEY } from "./support/gateway.ts";

const read = (file) => readFileSync(file, "utf8");
const pages = [
  "README.md",
  "SECURITY.md",
  "CONTRIBUTING.md",
  ...readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
];
/** The manual's code blocks and spans: a word in passing prose documents nothing. */
const code = pages.flatMap((page) => read(page).match(/```.*?```|`[^`]+`/gs) ?? []).join("\n");
const undocumented = (names) =>
  [...new Set(names)].filter((name) => !new RegExp(`(?<![\\w-])${name.replace("$", "\\$")}(?![\\w-])`).test(code));

const commandsUnder = (command) => command.commands.flatMap((each) => [each, ...commandsUnder(each)]);
const commands = commandsUnder(createProgram());

function keysIn(schema) {
  if (typeof schema !== "object" || schema === null) return [];
  return [...Object.keys(schema.properties ?? {}), ...Object.values(schema).flatMap(keysIn)];
}

test.each([
  ["command", commands.map((command) => command.name())],
  ["option", commands.flatMap(({ options }) => options.map(({ long }) => long))],
  ["environment variable", read("src/gateway/settings.ts").match(/MCP_\w+/g)],
  ["policy key", keysIn(z.toJSONSchema(policyDocument, { io: "input" }))],
  ["error code", ERROR_CODES],
  ["tool", BUILT_IN_TOOLS],
])("every %s is in the manual", (_, names) => {
  expect(names.length).toBeGreaterThan(5);
  expect(undocumented(names)).toEqual([]);
});

test("the documented limits are the defaults", () => {
  for (const [key, value] of Object.entries(DEFAULT_LIMITS))
    expect(read("docs/limits.md")).toMatch(new RegExp(`\`${key}\` +\\| ${value} `));
});

test("every command's help has an example", () => {
  for (const command of commands.filter((each) => each.commands.length === 0)) {
    let help = "";
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    expect(help, command.name()).toMatch(/Examples?:\n {2}private-db-mcp /);
  }
});

test.each(pages)("the links of %s lead somewhere", (page) => {
  for (const [, path, anchor] of read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)) {
    const target = path ? join(dirname(page), path) : page;
    expect(existsSync(target), target).toBe(true);
    if (!anchor) continue;
    const headings = read(target)
      .match(/(?<=^#+ ).*/gm)
      .map((heading) =>
        heading
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
    expect(headings).toContain(anchor);
  }
});

describe("the policy page's recipes work on the demo shop", () => {
  const folder = tempFolder();
  const recipes = read("docs/policy.md")
    .split("## Recipes")[1]
    .match(/(?<=```yaml\r?\n).*?(?=```)/gs);
  beforeAll(async () => {
    await run(["demo", folder]);
    writeFileSync(join(folder, "pseudonym.key"), KEY);
  });

  test.each([
    [0, [], "SELECT count(*) FROM customers c JOIN transactions t ON t.customer_id = c.id", 1500],
    [
      1,
      ["--role", "support", "--var", "country=DE"],
      "SELECT count(DISTINCT city) FROM orders LEFT JOIN customers c ON c.id = customer_id",
      2,
    ],
    [1, ["--role", "finance"], "SELECT count(DISTINCT substr(created_at, 9)) FROM customers", 1],
    [2, ["--role", "tenant", "--var", "customer=42"], "SELECT count(DISTINCT customer_id) FROM orders", 1],
  ])("recipe %i, with no warning and no leak", async (at, flags, sql, expected) => {
    const policy = join(folder, `recipe-${at}.yaml`);
    writeFileSync(policy, recipes[at]);
    const { stdout, stderr } = await run(["query", sql, "--json", "--policy", policy, ...flags]);
    expect([stderr, JSON.parse(stdout).data.rows]).toEqual(["", [[expected]]]);
    expect((await run(["prove", "--policy", policy, ...flags])).stdout).toContain("PASS");
  });
});
