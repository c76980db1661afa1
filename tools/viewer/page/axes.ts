// What all plots share.
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import type { Pen } from "./figures";
import { format } from "./numbers";
import { FAINT, FONT, INK, MUTED } from "./palette";

export function rangeOf(columns: ArrayLike<number>[]): [number, number] {
  let [low, high] = [Infinity, -Infinity];
  for (const column of columns)
    for (let k = 0; k < column.length; k++)
      if (Number.isFinite(column[k])) [low, high] = [Math.min(low, column[k]), Math.max(high, column[k])];
  const margin = (high - low) / 30 || 1;
  return low <= high ? [low - margin, high + margin] : [0, 1];
}

export function axesOf(xLabel: string, yLabel: string): uPlot.Axis[] {
  const axis = (label: string): uPlot.Axis => ({
    label,
    font: FONT,
    labelFont: FONT,
    labelSize: 20,
    stroke: INK,
    grid: { stroke: FAINT, width: 1 },
    ticks: { stroke: MUTED, width: 1, size: 4 },
    // A logarithmic axis leaves most of its ticks unnamed, and may begin with one at no round number.
    values: (_, ticks: (number | null)[]) =>
      ticks.map((tick) => (tick === null || format(tick, 10) !== format(tick, 9) ? "" : format(tick, 10))),
  });
  const widest = (_: uPlot, labels: string[] | null) =>
    14 + 7.5 * Math.max(4, ...(labels ?? []).map(({ length }) => length));
  return [
    { ...axis(xLabel), size: 26 },
    { ...axis(yLabel), size: widest },
  ];
}

/** Draws between the axes. */
export function drawWithin({ ctx: pen, bbox }: uPlot, draw: (pen: Pen) => void): void {
  pen.save();
  pen.beginPath();
  pen.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  pen.clip();
  pen.lineJoin = "round";
  draw(pen);
  pen.restore();
}
