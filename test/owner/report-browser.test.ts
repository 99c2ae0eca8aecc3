import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { beforeEach, expect, test } from "vitest";
import { atEnd, writePolicy, writeSqlite } from "../support/files.ts";
import { allPublic } from "../support/gateway.ts";
import { report } from "../support/report.ts";

const executablePath = process.env.CHROMIUM_PATH ?? "/usr/bin/chromium";
let browser;

beforeEach(async ({ skip }) => {
  if (!existsSync(executablePath)) {
    console.warn(`Skipped: there is no browser at ${executablePath}. Install Chromium, or set CHROMIUM_PATH.`);
    skip();
  }
  if (browser) return;
  const args = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"];
  browser = await chromium.launch({ executablePath, args });
  atEnd(() => browser.close());
});

async function show(file) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, offline: true });
  const [requests, complaints] = [[], []];
  page.on("request", (request) => requests.push(request.url()));
  page.on("console", (message) => complaints.push(message.text()));
  await page.goto(pathToFileURL(file).href);
  return { page, requests, complaints };
}

const quoted = (name) => `"${name.replaceAll('"', '""')}"`;

test("150 tables stay legible: nothing is tiny, overlaps, sticks out or links to nowhere", async () => {
  const names = Array.from(
    { length: 150 },
    (_, at) => `table_${at}${at % 7 === 0 ? "_with_a_long_name".repeat(4) : ""}`,
  );
  const tables = names.map((name, at) => {
    // A chain, a hub that a third of the tables reference, and one very wide table.
    const parents = [at % 10 > 0 && names[at - 1], at % 3 === 0 && names[1]].filter(Boolean);
    const columns = Array.from({ length: at === 5 ? 300 : at % 6 }, (_, column) => `column_${column} TEXT`);
    const keys = parents.map((parent, key) => `parent_${key} INTEGER REFERENCES ${parent}`);
    return `CREATE TABLE ${name} (${["id INTEGER PRIMARY KEY", "notes TEXT", ...columns, ...keys]});`;
  });
  const { file } = await report(writePolicy(allPublic(...names)), "--db", writeSqlite(tables.join("")));
  const { page, requests, complaints } = await show(file);
  const seen = await page.evaluate(() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    const frames = all(".frame").map((frame) => frame.getBoundingClientRect());
    const texts = all(".diagram text");
    return {
      tables: frames.length,
      overlapping: frames.filter((a) => frames.some((b) => a !== b && overlap(a, b))).length,
      tiny: texts.filter((text) => Number.parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a < 9)
        .length,
      stickingOut: texts.filter((text) => {
        const [{ x, width }, frame] = [text.getBBox(), text.closest(".table").querySelector(".frame").getBBox()];
        return x < 0 || x + width > frame.width;
      }).length,
      deadLinks: all("a").filter((link) => !document.querySelector(link.getAttribute("href"))).length,
      scrollsSideways: document.documentElement.scrollWidth > innerWidth,
    };
  });
  expect(seen).toEqual({ tables: 150, overlapping: 0, tiny: 0, stickingOut: 0, deadLinks: 0, scrollsSideways: false });
  expect({ requests, complaints }).toEqual({ requests: [pathToFileURL(file).href], complaints: [] });
});

test("odd names stay text, and a script that got into the page would not run", async () => {
  const names = ["<script>ran=1</script>", '"><b id="x">&amp;', "</title></svg>", "constructor", "Заказы 注文"];
  const tables = names.map(
    (name) => `CREATE TABLE ${quoted(name)} (id INTEGER PRIMARY KEY, ${quoted(name)} REFERENCES "constructor");`,
  );
  const policy = writePolicy({ roles: { [names[0]]: allPublic(...names) } });
  const { file } = await report(policy, "--db", writeSqlite(tables.join("")));
  const { page, complaints } = await show(file);
  expect((await page.locator(".head text").allTextContents()).sort()).toEqual(names.toSorted());
  expect(await page.locator(".exposure tbody th").allTextContents()).toEqual(names.toSorted());
  expect({ injected: await page.locator("script, #x").count(), complaints }).toEqual({ injected: 0, complaints: [] });

  writeFileSync(file, readFileSync(file, "utf8").replace("<main>", "<main><script>document.title = 'ran'</script>"));
  await page.reload();
  expect(await page.title()).toBe("Privacy review of data.db");
});
