import { isRest, isVariable } from "../analysis/frameworks/paths";

/** A tree of paths, so that finding a route's rivals does not take a look at every other route. */
export class PathIndex<Item> {
  private readonly ending: Item[] = [];
  private readonly takingRest: Item[] = [];
  private readonly branches = new Map<string, PathIndex<Item>>();

  add([first, ...others]: string[], item: Item): void {
    if (first === undefined) return void this.ending.push(item);
    if (isRest(first)) return void this.takingRest.push(item);
    const key = keyOf(first);
    if (!this.branches.has(key)) this.branches.set(key, new PathIndex());
    this.branches.get(key)!.add(others, item);
  }

  /** The items whose paths `overlaps` this one. */
  overlapping(segments: string[]): Item[] {
    const [first, ...others] = segments;
    if (first === undefined) return [...this.takingRest, ...this.ending];
    const branches = isVariable(first) ? [...this.branches.values()] : [keyOf(first), ANY].flatMap((key) => this.branches.get(key) ?? []);
    const below = branches.flatMap((branch) => branch.overlapping(isRest(first) ? segments : others));
    return [...this.takingRest, ...(isRest(first) ? this.ending : []), ...below];
  }
}

const ANY = "{}";
const keyOf = (segment: string): string => (isVariable(segment) ? ANY : segment.toLowerCase());
