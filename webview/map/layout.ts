/** A layered layout. The first column keeps the app's order, and each later node sits level with what leads to it, a queue with its consumer. */
import { groupBy } from "../../src/collections";
import { COLUMNS, type Graph, type MapNode } from "./graph";

export const NODE_HEIGHT = 24;
export const CHARACTER_WIDTH = 7;
/** Room in a node for its mark and its padding. */
export const NODE_INSET = 38;
const ROW = 30;
const GAPS = [44, 120, 0];
const MARGIN = 12;
const TOP = 34;
const MAX_CHARACTERS = 44;
const MIN_CHARACTERS = 12;

export interface Box extends MapNode {
  x: number;
  y: number;
  width: number;
}

export interface Layout {
  /** By column, from the top. */
  columns: Box[][];
  curves: { from: string; to: string; path: string; isDelivery: boolean }[];
  width: number;
  height: number;
}

export function layOut({ nodes, edges }: Graph): Layout {
  const arriving = groupBy(edges, ({ to }) => to);
  const boxes = new Map<string, Box>();
  const fixed = rowsOf({ nodes, edges });
  const rows = Math.max(
    Math.max(...fixed.values()) + 1,
    ...GAPS.map((_, index) => nodes.filter(({ kind }) => COLUMNS[kind] === index).length),
  );
  const bottom = TOP + (rows - 1) * ROW;
  let x = MARGIN;

  const columns = GAPS.map((gap, index) => {
    const members = nodes.filter(({ kind }) => COLUMNS[kind] === index);
    const width =
      NODE_INSET + CHARACTER_WIDTH * Math.min(MAX_CHARACTERS, Math.max(MIN_CHARACTERS, ...members.map(({ label }) => label.length)));
    const column = members.map((node): Box => {
      const levels = (arriving.get(node.id) ?? []).flatMap(({ from }) => boxes.get(from)?.y ?? []);
      const row = fixed.get(node.id);
      return {
        ...node,
        x,
        width,
        y: row !== undefined ? TOP + row * ROW : (levels.sort((a, b) => a - b)[(levels.length - 1) >> 1] ?? bottom),
      };
    });
    spread(column, rows);
    for (const box of column) boxes.set(box.id, box);
    if (column.length > 0) x += width + gap;
    return column;
  });
  const curves = edges.map(({ from, to }) => ({ from, to, ...curveOf(boxes.get(from)!, boxes.get(to)!) }));
  return { columns, curves, width: x + MARGIN, height: bottom + ROW + MARGIN };
}

/** The rows of the first column, with one left after an endpoint for each function that its own function sets off. */
function rowsOf({ nodes, edges }: Graph): Map<string, number> {
  const kinds = new Map(nodes.map(({ id, kind }) => [id, kind]));
  const leaving = groupBy(edges, ({ from }) => from);
  const first = nodes.filter(({ kind }) => COLUMNS[kind] === 0).map(({ id }) => id);
  const seen = new Set(first.flatMap((id) => leaving.get(id) ?? []).map(({ to }) => to));
  const rows = new Map<string, number>();
  let row = 0;
  const follow = (from: string): void => {
    for (const { to } of leaving.get(from) ?? []) {
      if (seen.has(to)) continue;
      seen.add(to);
      if (kinds.get(to) === "function") {
        if (kinds.get(from) === "queue") rows.set(from, row);
        rows.set(to, row++);
      }
      follow(to);
    }
  };
  for (const id of first) {
    rows.set(id, row++);
    for (const { to } of leaving.get(id) ?? []) follow(to);
  }
  return rows;
}

/** Gives each box the free row nearest to its own. Queues and buses choose first, so that a delivery is a short line. */
function spread(column: Box[], rows: number): void {
  const free = Array.from({ length: rows }, (_, row) => TOP + row * ROW);
  const turnOf = ({ kind }: Box): number => (kind === "queue" || kind === "bus" ? 0 : 1);
  for (const box of column.toSorted((a, b) => turnOf(a) - turnOf(b) || a.y - b.y)) {
    const distances = free.map((y) => Math.abs(y - box.y));
    box.y = free.splice(distances.lastIndexOf(Math.min(...distances)), 1)[0]!;
  }
  column.sort((a, b) => a.y - b.y);
}

/** A queue or bus delivers against the flow, to a function on its left or a queue in its own column. */
function curveOf(from: Box, to: Box): { path: string; isDelivery: boolean } {
  const isDelivery = from.x >= to.x;
  const [x1, x2] = [isDelivery ? from.x : from.x + from.width, from.x > to.x ? to.x + to.width : to.x];
  const [y1, y2] = [from.y + NODE_HEIGHT / 2, to.y + NODE_HEIGHT / 2];
  const middle = x1 === x2 ? x1 - ROW : (x1 + x2) / 2;
  return { path: `M${x1} ${y1}C${middle} ${y1} ${middle} ${y2} ${x2} ${y2}`, isDelivery };
}
