// The cases of a sweep as points: their colours, and crosses for those that failed.
import { disc, stroke, type Pen } from "./figures";
import type { Key } from "./legend";
import { format, spread } from "./numbers";
import { FAILED, SERIES, SHADE_STYLES, shadeOf } from "./palette";
import type { Table } from "./table";

export interface Colouring {
  keys: Key[];
  colourOf(row: number): string;
}

/** A colour for each value of the column if it has few, and otherwise a scale. */
export function colourBy(table: Table, column?: number): Colouring {
  const failed = table.data.sweep?.failed ? [{ sign: "×", colour: FAILED, label: "failed" }] : [];
  if (column === undefined) return { keys: failed, colourOf: () => SERIES[0] };
  const numbers = table.columns[column];
  const values = [...new Set(numbers.filter((number, row) => Number.isFinite(number) && !table.hasFailed(row)))].sort(
    (a, b) => a - b,
  );
  const [low, high] = [values[0], values[values.length - 1]];
  const few = values.length <= SERIES.length;
  const colour = (value: number) =>
    few ? (SERIES[values.indexOf(value)] ?? FAILED) : SHADE_STYLES[shadeOf((2 * value - low - high) / (high - low))];
  const keys = spread(values.length, few ? values.length : 5).map((k) => ({
    sign: "●",
    colour: colour(values[k]),
    label: `${table.data.labels[column]} = ${few ? table.text(column, values[k]) : format(values[k], 3)}`,
  }));
  return { keys: [...keys, ...failed], colourOf: (row) => colour(numbers[row]) };
}

export function paintCases(pen: Pen, table: Table, spots: number[][], colouring: Colouring, ratio: number): void {
  const radius = (spots.length > 500 ? 1.5 : 3.5) * ratio;
  spots.forEach(([x, y], row) => {
    if (!table.hasFailed(row)) return disc(pen, [x, y], radius, colouring.colourOf(row), colouring.colourOf(row));
    for (const slope of [-1, 1]) {
      const ends = [-4, 4].map((offset) => [x + offset * ratio, y + slope * offset * ratio]);
      stroke(pen, ends, FAILED, 2 * ratio);
    }
  });
}
