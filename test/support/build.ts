import { build } from "tsdown";

// Tests run the built command, and the SQLite engine runs its built child process.
export default async function () {
  await build({ logLevel: "error" });
}
