import { existsSync, realpathSync } from "node:fs";
import { basename, delimiter, isAbsolute, join } from "node:path";
import { PRODUCT } from "../../product.ts";

/** A folder that an installer names after one version, and removes or leaves behind on an upgrade. */
const VERSIONED = /^.*?(?:\d+\.\d+\.\d+[^/\\]*|\/snap\/[^/]+\/x?\d+)(?=[/\\])/;
/** What npx and its like unpack into a cache, and the links that fnm makes for one shell. */
const TEMPORARY = /[/\\](_npx|dlx|fnm_multishells)[/\\]/;

/**
 * The links that installers move to each new version. Shims are no such links: they choose a Node by the folder that
 * the client starts in, and some need the shell's PATH.
 */
const LINKS: Readonly<Record<string, readonly [versioned: RegExp, link: string]>> = {
  homebrew: [/\/Cellar\/([^/]+)\/[^/]+/, "/opt/$1"],
  snap: [/(\/snap\/[^/]+)\/x?\d+/, "$1/current"],
  scoop: [/([/\\]apps[/\\][^/\\]+[/\\])\d[^/\\]*/, "$1current"],
  fnm: [/node-versions([/\\])v[^/\\]+[/\\]installation/, "aliases$1default"],
  miseLatest: [/(installs[/\\]node[/\\])[\d.]+/, "$1latest"],
  miseMajor: [/(installs[/\\]node[/\\]\d+)[\d.]+/, "$1"],
  pnpm: [/(node_modules[/\\])?\.pnpm[/\\][^/\\]+[/\\]node_modules/, "node_modules"],
};

interface Launch {
  /** Both without symbolic links. */
  readonly node: string;
  readonly script: string;
  /** The script as it was called. */
  readonly calledAs: string;
  readonly searchPath: string;
}

/** The same two files, by paths that an upgrade keeps. A warning stands for each that has no such path. */
export function lastingPaths(launch: Launch): { node: string; script: string; warnings: string[] } {
  const onPath = launch.searchPath.split(delimiter).map((folder) => join(folder, basename(launch.node)));
  const node = lastingPath(launch.node, onPath);
  // A package that is installed inside one version of Node is missing from the next, where a link would lead.
  const nodeFolder = VERSIONED.exec(launch.node)?.[0];
  const isInsideNode = nodeFolder !== undefined && nodeFolder === VERSIONED.exec(launch.script)?.[0];
  const script = isInsideNode ? undefined : lastingPath(launch.script, [launch.calledAs]);

  const nodeWarning =
    `${launch.node} is one version of Node, and no link to it outlasts an upgrade. ` +
    "Run connect again before you remove that version.";
  const scriptWarning = TEMPORARY.test(launch.script)
    ? `${launch.script} is in a cache that may be cleared. Install ${PRODUCT.name}, and run connect from there.`
    : `${launch.script} is in the folder of one version. After an upgrade, install it if need be, and run connect again.`;
  return {
    node: node ?? launch.node,
    script: script ?? launch.script,
    warnings: [...(node ? [] : [nodeWarning]), ...(script ? [] : [scriptWarning])],
  };
}

function lastingPath(file: string, otherNames: readonly string[]): string | undefined {
  const links = Object.values(LINKS).map(([versioned, link]) => file.replace(versioned, link));
  const lasts = (path: string): boolean => isAbsolute(path) && !VERSIONED.test(path) && !TEMPORARY.test(path);
  return [file, ...links, ...otherNames].find((path) => lasts(path) && existsSync(path) && realpathSync(path) === file);
}
