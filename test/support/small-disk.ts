import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { CLEAN_ENV } from "./command.ts";
import { tempFolder } from "./files.ts";
import { rawServer } from "./processes.ts";

/** Arguments of `unshare`. They mount a 1 MB disk that only the command after them can see, and that goes away with it. */
const mounting = (folder) => ["-rm", "sh", "-c", 'mount -t tmpfs -o size=1m none "$0" && exec "$@"', folder];

/** It takes Linux namespaces. */
export const canMount = spawnSync("unshare", [...mounting(tempFolder()), "true"]).status === 0;

/** Put before a command, it makes `folder` a small disk for that command. */
export const smallDiskLauncher = (folder) => ["unshare", ...mounting(folder)];

/** The built server, for which `folder` is a small disk. */
export async function serveOnSmallDisk(folder, args, env) {
  const server = await rawServer(args, { env: { ...CLEAN_ENV, ...env } }, smallDiskLauncher(folder));
  let id = 0;
  const ask = async (sql) => {
    server.query(++id, sql);
    return (await server.replyTo(id)).result.structuredContent;
  };
  return { ask, onDisk: (name) => join(`/proc/${server.child.pid}/root`, folder, name) };
}
