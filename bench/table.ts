export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1]!;

export function printTable(headings: string[], rows: (string | number)[][]): void {
  for (const cells of [headings, headings.map(() => "---"), ...rows]) console.log(`| ${cells.join(" | ")} |`);
}

export const geometricMean = (values: number[]): number => values.reduce((product, value) => product * value) ** (1 / values.length);
