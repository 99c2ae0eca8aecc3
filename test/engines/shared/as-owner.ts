import { onTestFinished } from "vitest";

/** What the database's owner does, past the product. */
export function asOwner({ connect, locks }) {
  const briefly = async (db, work) => {
    const connection = await connect(db);
    try {
      return await work(connection);
    } finally {
      await connection.close();
    }
  };
  /** A connection that closes with the test. */
  const stayConnected = async (db) => {
    const connection = await connect(db);
    onTestFinished(() => connection.close());
    return connection;
  };
  return {
    run: (db, sql) => briefly(db, (connection) => connection.run(sql)),
    rows: (db, sql) => briefly(db, (connection) => connection.rows(sql)),
    stayConnected,
    /** Gives the connection that holds the lock. */
    async lock(db, table) {
      const connection = await stayConnected(db);
      await connection.run(locks.take(table));
      return connection;
    },
  };
}
