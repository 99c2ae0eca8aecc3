import pg from "pg";
import { HOW_TO_GET_POSTGRES, POSTGRES_BIN, runSql, startCluster } from "../../test/support/postgres-cluster.ts";
import { inMs, interleave } from "../measure.ts";
import { startOurs } from "../servers.ts";
import { withTables } from "../shop.ts";

/** 100 categories, and ten posts for each topic. A topic's posts are spread over the table. */
const forum = (posts, topics = posts / 10) => `
  CREATE TABLE categories AS SELECT i AS id, 'Category ' || i AS label FROM generate_series(1, 100) i;
  CREATE TABLE topics AS SELECT i AS id, 1 + i % 100 AS category_id, 'Topic ' || i AS title FROM generate_series(1, ${topics}) i;
  CREATE TABLE posts AS SELECT i AS id, (1 + i::int8 * 104729 % ${topics})::int AS topic_id, i % 5 AS kind, i % 37 AS likes,
    DATE '2020-01-01' + i % 1500 AS created_at, md5(i::text) AS raw FROM generate_series(1, ${posts}) i;
  ALTER TABLE categories ADD PRIMARY KEY (id); ALTER TABLE topics ADD PRIMARY KEY (id); ALTER TABLE posts ADD PRIMARY KEY (id);
  CREATE INDEX ON topics (category_id); CREATE INDEX ON posts (topic_id)`;

const POLICY = withTables({
  categories: { public_columns: "all", rows: "id <= :last" },
  topics: { public_columns: "all", references: { category_id: "categories.id" }, rows: { via: "category_id" } },
  posts: {
    public_columns: ["id", "topic_id", "kind", "likes", "created_at"],
    references: { topic_id: "topics.id" },
    rows: { via: "topic_id" },
  },
});

const WORK = {
  sum: (posts) => `SELECT count(*), sum(p.likes) FROM ${posts}`,
  group: (posts) => `SELECT p.kind, count(*), avg(p.likes) FROM ${posts} GROUP BY 1`,
  "top ten": (posts) => `SELECT p.id, p.likes FROM ${posts} ORDER BY p.likes DESC, p.id LIMIT 10`,
};

export default async function ({ folder, scale, report }) {
  if (!POSTGRES_BIN) return console.log(`  ${HOW_TO_GET_POSTGRES}`);
  const cluster = await startCluster({ settings: { shared_buffers: "512MB", autovacuum: "off" } });
  try {
    const url = await cluster.database(forum(2_000_000 * scale));
    await runSql(url, "VACUUM ANALYZE");
    const bare = new pg.Client(url);
    await bare.connect();
    for (const last of [1, 3, 10, 50]) {
      const ours = await startOurs(folder, url, POLICY, ["--var", `last=${last}`]);
      const joined = `posts p JOIN topics t ON t.id = p.topic_id JOIN categories c ON c.id = t.category_id AND c.id <= ${last}`;
      const race = async (sqlOver, rounds) => {
        const works = { ours: () => ours.query(sqlOver("posts p")), bare: () => bare.query(sqlOver(joined)) };
        const times = await interleave(works, { rounds, warmUps: 2 });
        return { ...times, detail: `${inMs(times.ours)} against ${inMs(times.bare)}` };
      };
      for (const [name, sqlOver] of Object.entries(WORK)) {
        const { detail, ...times } = await race(sqlOver, 15);
        report(`${name}, ${last}% visible, over the join's time`, times.ours / times.bare, "×", {
          atMost: 1.5,
          detail,
        });
      }
      const { detail, ...times } = await race((posts) => `SELECT p.likes FROM ${posts} WHERE p.id = 100`, 300);
      report(`look-up by key, ${last}% visible, slower by`, times.ours - times.bare, "ms", { detail });
      await ours.close();
    }
    await bare.end();
  } finally {
    await cluster.remove();
  }
}
