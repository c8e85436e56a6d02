/** Rounds a range out to at most about `count` of one of the steps. */
export function scale(values: number[], steps: number[], count: number) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const step = steps.find((step) => step * count >= most - least) ?? (most - least) / count;
  const [first, last] = [Math.floor(least / step), Math.floor(most / step) + 1];
  return {
    ticks: Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step),
    percent: (value: number) => (100 * (value / step - first)) / (last - first),
  };
}

export const heightScale = (metres: number[]) => scale(metres, [10, 20, 50, 100, 200, 500, 1000], 3);
