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

/** `scale` enlarges the text and lines, for a picture that is finer than the screen. */
export function axesOf(xLabel: string, yLabel: string, scale: number): uPlot.Axis[] {
  const font = FONT.replace(/^\d+/, (size) => String(Number(size) * scale));
  const axis = (label: string): uPlot.Axis => ({
    label,
    font,
    labelFont: font,
    labelSize: 20 * scale,
    gap: 5 * scale,
    stroke: INK,
    grid: { stroke: FAINT, width: scale },
    ticks: { stroke: MUTED, width: scale, size: 4 * scale },
    // A logarithmic axis leaves most of its ticks unnamed, and may begin with one at no round number.
    values: (_, ticks: (number | null)[]) =>
      ticks.map((tick) => (tick === null || format(tick, 10) !== format(tick, 9) ? "" : format(tick, 10))),
  });
  const widest = (_: uPlot, labels: string[] | null) =>
    scale * (14 + 7.5 * Math.max(4, ...(labels ?? []).map(({ length }) => length)));
  return [
    { ...axis(xLabel), size: 26 * scale, space: 60 * scale },
    { ...axis(yLabel), size: widest, space: 30 * scale },
  ];
}

export const paddingOf = (scale: number): uPlot.Padding => [14 * scale, 25 * scale, 0, 0];

/** What `view` shows, `scale` times as fine. */
export function enlarged(
  view: uPlot,
  scale: number,
  create: (size: { width: number; height: number }, parent: HTMLElement) => uPlot,
): HTMLCanvasElement {
  if (scale === 1) return view.ctx.canvas;
  const copy = create({ width: view.width * scale, height: view.height * scale }, document.createElement("div"));
  copy.batch(() => {
    for (const [axis, { min = 0, max = 1 }] of Object.entries(view.scales)) copy.setScale(axis, { min, max });
  });
  copy.destroy();
  return copy.ctx.canvas;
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
