export type Random = ReturnType<typeof randomFrom>;

/** The same choices for the same seed. */
export function randomFrom(seed: number) {
  const below = (limit: number): number => (seed = (seed * 48271) % 2147483647) % limit;
  const pick = <Item>(items: readonly Item[]): Item => items[below(items.length)]!;
  const some = <Item>(least: number, most: number, make: () => Item): Item[] =>
    Array.from({ length: least + below(most - least + 1) }, make);
  return { below, pick, some, oneIn: (chances: number): boolean => below(chances) === 0 };
}
