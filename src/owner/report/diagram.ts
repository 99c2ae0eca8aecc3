import { Graph, layout } from "@dagrejs/dagre";
import type { DisclosedTable } from "../../disclosure/disclosure.ts";
import { arrowPath, coordinates, type Direction, type Place } from "./arrow.ts";
import { html, type Markup } from "./html.ts";
import { type AnchorOf, type Box, boxOf } from "./table-box.ts";

const MOST_TABLES = 18;
/** A drawing this wide shrinks to the page and keeps text of 10px. */
const WIDEST = 1400;

interface Link {
  readonly child: string;
  readonly parent: string;
}

/**
 * An ER diagram, as panels that each fit the page's width: one drawing of 150 tables would be too small to read.
 * A foreign key between panels has no arrow, but its row names its table and links to it.
 */
export function diagramOf(tables: readonly DisclosedTable[], anchorOf: AnchorOf): Markup[] {
  const boxes = new Map(tables.map((table) => [table.name, boxOf(table, anchorOf)]));
  const links = tables.flatMap(({ name: child, foreignKeys }) =>
    [...new Set(foreignKeys.map((key) => key.referencedTable))].flatMap((parent) =>
      parent === child ? [] : { child, parent },
    ),
  );
  const panelsOf = (names: readonly string[], most: number): Box[] =>
    groupsOf(names, links, most).flatMap((group) => {
      const fitting = (["LR", "TB"] as const)
        .map((direction) => draw(group, boxes, links, direction))
        .filter(({ width }) => width <= WIDEST || group.length === 1)
        .sort((left, right) => left.height - right.height);
      return fitting[0] ?? panelsOf(group, Math.floor(group.length * 0.7));
    });
  return panelsOf([...boxes.keys()], MOST_TABLES).map(
    ({ width, height, drawing }) =>
      html`<svg width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">${drawing}</svg>`,
  );
}

function linksAmong(names: readonly string[], links: readonly Link[]): Link[] {
  const members = new Set(names);
  return links.filter(({ child, parent }) => members.has(child) && members.has(parent));
}

/** Joins linked tables into groups of up to `most`, the largest first. */
function groupsOf(names: readonly string[], allLinks: readonly Link[], most: number): string[][] {
  const links = linksAmong(names, allLinks);
  const children = new Map<string, number>();
  for (const { parent } of links) children.set(parent, (children.get(parent) ?? 0) + 1);
  // A link to a table that everything references says least about what belongs together, so it is the one to cut.
  links.sort((left, right) => (children.get(left.parent) ?? 0) - (children.get(right.parent) ?? 0));
  const groupOf = new Map(names.map((name) => [name, [name]]));
  for (const { child, parent } of links) {
    const [one = [], other = []] = [groupOf.get(child), groupOf.get(parent)];
    if (one === other || one.length + other.length > most) continue;
    one.push(...other);
    for (const name of other) groupOf.set(name, one);
  }
  return [...new Set(groupOf.values())].sort((left, right) => right.length - left.length);
}

function draw(names: readonly string[], boxes: Map<string, Box>, links: readonly Link[], rankdir: Direction): Box {
  const graph = new Graph();
  graph.setGraph({ rankdir, nodesep: 20, edgesep: 12, ranksep: 52, marginx: 2, marginy: 2 });
  // Numbered, since the library keeps its nodes in plain objects, and a table may be called `constructor`.
  const idOf = (name: string): string => `n${names.indexOf(name)}`;
  const members = names.map((name) => ({ id: idOf(name), ...(boxes.get(name) as Box) }));
  for (const { id, width, height } of members) graph.setNode(id, { width, height });
  const edges = linksAmong(names, links).map(({ child, parent }) => [idOf(parent), idOf(child)] as const);
  for (const [parent, child] of edges) graph.setEdge(parent, child, {});
  layout(graph);

  const arrows = edges.map(([parent, child]) => {
    const route = graph.edge(parent, child).points.toReversed();
    return html`<path class="link" d="${arrowPath(graph.node(child), graph.node(parent), route, rankdir)}"/>`;
  });
  const placed = members.map(({ id, width, height, drawing }) => {
    const { x, y }: Place = graph.node(id);
    const corner = coordinates({ x: x - width / 2, y: y - height / 2 });
    return html`<g class="table" transform="translate(${corner})">${drawing}</g>`;
  });
  const { width, height } = graph.graph();
  return { width: Math.ceil(width), height: Math.ceil(height), drawing: html`${arrows}${placed}` };
}
