// A plot's legend: on the page, and over a picture of the plot.
import type uPlot from "uplot";
import { make } from "./dom";
import { FONT, INK } from "./palette";

export interface Key {
  sign: string;
  colour: string;
  label: string;
}

export function legendEntry({ sign, colour, label }: Key, ...more: Node[]): HTMLElement {
  const swatch = make("i", { ariaHidden: "true" }, sign);
  swatch.style.color = colour;
  return make("span", {}, swatch, label, ...more);
}

/** `drawing` is of `view`, at any size. Returns how far down it lies, and leaves the pen in the page's pixels. */
export function paintWithLegend(
  canvas: HTMLCanvasElement,
  ratio: number,
  { width, height }: uPlot,
  drawing: HTMLCanvasElement,
  keys: Key[],
): number {
  const pen = canvas.getContext("2d");
  if (!pen) return 0;
  pen.font = FONT;
  let [left, top] = [60, 20];
  const places = keys.map(({ label }) => {
    const length = pen.measureText(label).width + 34;
    if (left > 60 && left + length > width) [left, top] = [60, top + 18];
    return [(left += length) - length, top];
  });
  Object.assign(canvas, { width: Math.round(width * ratio), height: Math.round((height + top + 8) * ratio) });
  pen.scale(ratio, ratio);
  Object.assign(pen, { font: FONT, fillStyle: "white" }).fillRect(0, 0, width + 1, height + top + 9);
  pen.drawImage(drawing, 0, top, width, height);
  keys.forEach(({ sign, colour, label }, k) => {
    Object.assign(pen, { fillStyle: colour }).fillText(sign, places[k][0], places[k][1]);
    Object.assign(pen, { fillStyle: INK }).fillText(label, places[k][0] + 17, places[k][1]);
  });
  return top;
}
