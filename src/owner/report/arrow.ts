interface Point {
  readonly x: number;
  readonly y: number;
}

/** A box, by its centre. */
export interface Place extends Point {
  readonly width: number;
  readonly height: number;
}

export type Direction = "LR" | "TB";

export const coordinates = ({ x, y }: Point): string => `${Math.round(x)} ${Math.round(y)}`;

/**
 * An SVG path along the layout's `route`. The layout aims a route's ends at the centres of the boxes, which takes them
 * behind the neighbours. Here they leave squarely, into the gap between two ranks.
 */
export function arrowPath(from: Place, to: Place, route: readonly Point[], direction: Direction): string {
  const bends = route.slice(1, -1);
  const start = exitOf(from, bends[0] ?? to, direction);
  const end = exitOf(to, bends.at(-1) ?? from, direction);
  const controls = [start[1], ...(bends.length > 1 ? bends : []), end[1]];
  const curves = controls.map((control, at) => {
    const next = controls[at + 1];
    return `Q${coordinates(control)} ${coordinates(next ? { x: (control.x + next.x) / 2, y: (control.y + next.y) / 2 } : end[0])}`;
  });
  return `M${coordinates(start[0])}${curves.join("")}`;
}

/** A point on the side that faces `gap`, and the point straight out from it. */
function exitOf(box: Place, gap: Point, direction: Direction): [Point, Point] {
  const side = (offset: number, size: number): number => (Math.sign(offset) * size) / 2;
  // Spreads the arrows along the side, in the order in which they arrive.
  const along = (offset: number, size: number): number => (0.45 * size * offset) / (Math.abs(offset) + size / 2);
  const [dx, dy] = [gap.x - box.x, gap.y - box.y];
  const x = box.x + (direction === "LR" ? side : along)(dx, box.width);
  const y = box.y + (direction === "LR" ? along : side)(dy, box.height);
  return [{ x, y }, direction === "LR" ? { x: gap.x, y } : { x, y: gap.y }];
}
