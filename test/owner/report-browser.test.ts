import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { beforeEach, describe, expect, test } from "vitest";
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

const [DESKTOP, PHONE] = [
  { width: 1280, height: 800 },
  { width: 360, height: 740 },
];

async function show(file, viewport = DESKTOP) {
  const page = await browser.newPage({ viewport, offline: true });
  const [requests, complaints] = [[], []];
  page.on("request", (request) => requests.push(request.url()));
  page.on("console", (message) => complaints.push(message.text()));
  await page.goto(pathToFileURL(file).href);
  return { page, requests, complaints };
}

const unfold = (page) =>
  page.evaluate(() => {
    for (const each of document.querySelectorAll("details")) each.open = true;
  });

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
  await unfold(page);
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
  const masked = Object.fromEntries(names.map((name) => [name, { masks: { [name]: "scrub" } }]));
  const policy = writePolicy({ roles: { [names[0]]: allPublic(...names), [names[1]]: { tables: masked } } });
  const old = writePolicy({ roles: { [names[0]]: { tables: masked } } });
  const { file } = await report(policy, "--db", writeSqlite(tables.join("")), "--compare", old);
  const { page, complaints } = await show(file);
  expect((await page.locator("#role-0 .head text").allTextContents()).sort()).toEqual(names.toSorted());
  expect(await page.locator("#role-0 .exposure tbody th").allTextContents()).toEqual(names.toSorted());
  for (const part of ["#findings", "#matrix", "#changes"]) {
    const text = await page.locator(part).textContent();
    expect(names.filter((name) => !text.includes(`${name}.${name}`))).toEqual([]);
  }
  expect({ injected: await page.locator("script, #x").count(), complaints }).toEqual({ injected: 0, complaints: [] });

  writeFileSync(file, readFileSync(file, "utf8").replace("<main>", "<main><script>document.title = 'ran'</script>"));
  await page.reload();
  expect(await page.title()).toBe("Privacy review of data.db");
});

describe.each([3, 12])("a forum of 140 tables, with %i roles", (count) => {
  let made;
  function forum() {
    const names = Array.from({ length: 139 }, (_, at) => `forum_topic_subscription_${at}`);
    const columns = "id INTEGER PRIMARY KEY, user_id INTEGER REFERENCES users, notification_email TEXT, body TEXT";
    const database = writeSqlite(`CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT, password_hash TEXT);
      ${names.map((name) => `CREATE TABLE ${name} (${columns});`).join("")}`);
    const rules = {
      public_columns: ["id", "user_id"],
      masks: { notification_email: { pseudonym: "folded" }, body: "scrub" },
    };
    const tables = { users: { public_columns: ["id"] }, ...Object.fromEntries(names.map((name) => [name, rules])) };
    const users = { public_columns: ["id", "email"], allow_sensitive: ["email"], rows: "id = :own" };
    const teams = Array.from({ length: count - 2 }, (_, at) => [`customer_success_team_${at}`, { tables: { users } }]);
    const roles = { support: { extends: "base", tables: { users } }, ...Object.fromEntries(teams) };
    return report(writePolicy({ database, tables, roles }), "--compare", writePolicy({ database, tables }));
  }
  const fileOf = async () => {
    made ??= forum();
    return (await made).file;
  };
  const widthOf = (page) => page.evaluate(() => document.documentElement.scrollWidth);

  test.each([DESKTOP, PHONE])(
    "has its high findings on the first screen of %o, and never scrolls sideways",
    async (viewport) => {
      const { page } = await show(await fileOf(), viewport);
      const bottoms = await page
        .locator(".findings > .high")
        .evaluateAll((all) => all.map((each) => each.getBoundingClientRect().bottom));
      expect(bottoms.map((bottom) => bottom < viewport.height)).toEqual([true, true, true]);
      expect(await page.locator(".diagram:visible, .exposure:visible").count()).toBe(0);
      expect(await page.evaluate(() => document.documentElement.scrollHeight)).toBeLessThan(12 * viewport.height);
      expect(await widthOf(page)).toBe(viewport.width);
      await unfold(page);
      expect(await widthOf(page)).toBe(viewport.width);
      const marks = await page
        .locator(".matrix tbody tr")
        .first()
        .locator("td")
        .evaluateAll((all) => all.map((each) => each.getBoundingClientRect().y));
      expect([marks.length, new Set(marks).size]).toEqual([count, 1]);
    },
  );

  test("prints all that is signed, and a role's listing only once it is opened", async () => {
    // The width of A4, less its margins.
    const { page } = await show(await fileOf(), { width: 688, height: 1000 });
    await page.emulateMedia({ media: "print" });
    const countShown = (selector) =>
      page.locator(selector).evaluateAll((all) => [all.filter((each) => each.checkVisibility()).length, all.length]);
    for (const selector of [".findings li", ".matrix tr", ".unread li", ".changes tr", ".signature li"]) {
      const [shown, all] = await countShown(selector);
      expect([selector, shown, all > 0]).toEqual([selector, all, true]);
    }
    expect(await countShown(".exposure")).toEqual([0, count]);
    await unfold(page);
    expect([await countShown(".exposure"), await widthOf(page)]).toEqual([[count, count], 688]);
  });
});
