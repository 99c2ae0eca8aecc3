import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { JSDOM, VirtualConsole } from "jsdom";
import { expect } from "vitest";
import { run } from "./command.ts";

/** Runs `report`, which writes its page beside the policy. */
export async function report(policyFile, ...args) {
  const file = join(dirname(policyFile), "report.html");
  const { status, stderr } = await run(["report", "--policy", policyFile, "--out", file, ...args]);
  expect(status, stderr).toBe(0);
  const page = readFileSync(file, "utf8");
  // Kept quiet, since jsdom cannot parse the rules for print. The browser test holds the style sheet to account.
  const { document } = new JSDOM(page, { virtualConsole: new VirtualConsole() }).window;
  const textOf = (element) => element.textContent.replace(/\s+/g, " ").trim();
  return {
    file,
    page,
    findings: [...document.querySelectorAll(".findings > li")].map((item) => ({
      severity: textOf(item.querySelector(".severity")),
      title: textOf(item.querySelector("h3")),
      roles: [...item.querySelectorAll(":is(summary, p) > .role")].map(textOf),
      details: [...item.querySelectorAll("li")].map(textOf),
      text: textOf(item),
    })),
    texts: (selector) => [...document.querySelectorAll(selector)].map(textOf),
    /** The cells of a table's rows. */
    rows: (selector) => [...document.querySelectorAll(`${selector} tbody tr`)].map((row) => [...row.cells].map(textOf)),
  };
}

const NUMBERS = "WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 100)";

/** 100 customers, two to an address but for the first 20, and every address in a city of its own. Runs on any engine. */
export const TOWNS = `
  CREATE TABLE city (id INTEGER PRIMARY KEY, label TEXT, region TEXT);
  CREATE TABLE site (id INTEGER PRIMARY KEY, city_id INTEGER REFERENCES city);
  CREATE TABLE customer (
    id INTEGER PRIMARY KEY, site_id INTEGER REFERENCES site, age INTEGER, band INTEGER, tier INTEGER, email TEXT);
  INSERT INTO city ${NUMBERS} SELECT i, 'SECRET city ' || i, 'SECRET region' FROM n;
  INSERT INTO site ${NUMBERS} SELECT i, i FROM n;
  INSERT INTO customer ${NUMBERS}
    SELECT i, CASE WHEN i <= 20 THEN i ELSE 20 + (i + 1) / 2 END, i - 1, i % 10, (i - 1) / 10, 'SECRET' || i FROM n;`;

export function townsPolicy(customer, others = {}) {
  return { tables: { city: { public_columns: "all" }, site: { public_columns: "all" }, customer, ...others } };
}

/** What each rule for the customers must find. */
export const SINGLING_OUT = [
  ["a public column", { public_columns: ["id", "age"] }, [["age", "100 of 100"]]],
  ["a mask that makes groups", { masks: { age: { bucket: 10 }, email: "pseudonym" } }, []],
  ["a mask that does not", { masks: { age: { bucket: 1 } } }, [["age bucket(1)", "100 of 100"]]],
  ["scrubbed text", { masks: { email: "scrub" } }, [["email scrub", "100 of 100"]]],
  ["a folded pseudonym", { masks: { email: { pseudonym: "folded" } } }, []],
  ["a computed column", { computed: { twice: "age * 2" } }, [["twice computed", "100 of 100"]]],
  ["columns that do it together", { public_columns: ["band", "tier"] }, [["band, tier together", "100 of 100"]]],
  ["a row filter", { public_columns: ["band"], rows: "id <= 12" }, [["band", "8 of 12"]]],
  ["foreign keys", { public_columns: ["site_id"] }, [["city.label through site_id → city_id", "20 of 100"]]],
  ["a join that a mask breaks", { masks: { site_id: { bucket: 1 } } }, []],
];
