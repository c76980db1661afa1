// A plot in a report: lines and points, each with its own x.
import uPlot from "uplot";
import { axesOf, drawWithin, enlarged, paddingOf, rangeOf } from "./axes";
import type { PlotData } from "./data";
import { make } from "./dom";
import { disc, stroke } from "./figures";
import { legendEntry, paintWithLegend, type Key } from "./legend";
import { SERIES } from "./palette";
import { pictureButton } from "./save";
import { doubles } from "./unpack";

export class Plot {
  readonly element: HTMLElement;
  readonly curves: { x: Float64Array; y: Float64Array; points: boolean; colour: string }[];
  private readonly keys: Key[] = [];
  private plot?: uPlot;

  constructor(private readonly data: PlotData) {
    const area = make("div", { className: "area" });
    this.curves = data.curves.map(({ label, x, y, points }, k) => {
      const colour = SERIES[k % SERIES.length];
      if (label) this.keys.push({ sign: points ? "●" : "━", colour, label });
      return { x: doubles(x), y: doubles(y), points, colour };
    });
    const legend = make("div", { className: "legend" }, ...this.keys.map((key) => legendEntry(key)));
    const save = pictureButton("Save plot", this, () => data.title);
    const ranges = this.ranges();
    this.element = make("figure", {}, make("div", { className: "bar" }, make("b", {}, data.title), save), area, legend);
    new ResizeObserver(() => {
      const size = { width: area.clientWidth, height: area.clientHeight };
      if (!size.width) return;
      if (this.plot) this.plot.setSize(size);
      else this.plot = new uPlot({ ...size, ...this.options(1) }, ranges, area);
    }).observe(area);
  }

  /** uPlot gets only these, and draw() does the rest. */
  private ranges(): uPlot.AlignedData {
    const { logarithmic } = this.data;
    const x = rangeOf(this.curves.map(({ x }) => (logarithmic ? x.map(Math.log10) : x)));
    return [logarithmic ? x.map((power) => 10 ** power) : x, rangeOf(this.curves.map(({ y }) => y))];
  }

  private options(scale: number): Omit<uPlot.Options, "width" | "height"> {
    return {
      legend: { show: false },
      cursor: { points: { show: false }, drag: { x: true, y: true } },
      scales: { x: { time: false, distr: this.data.logarithmic ? 3 : 1, range: (_, low, high) => [low, high] } },
      series: [{}, { paths: () => null, points: { show: false } }],
      padding: paddingOf(scale),
      axes: axesOf(this.data.xLabel, this.data.yLabel, scale),
      hooks: { draw: [(plot) => this.draw(plot, scale * uPlot.pxRatio)] },
    };
  }

  private draw(plot: uPlot, ratio: number): void {
    drawWithin(plot, (pen) => {
      for (const { x, y, points, colour } of this.curves) {
        const spots = Array.from(x, (at, k): [number, number] => [
          plot.valToPos(at, "x", true),
          plot.valToPos(y[k], "y", true),
        ]).filter(([across, down]) => Number.isFinite(across + down));
        if (!points) stroke(pen, spots, colour, 1.5 * ratio);
        else for (const spot of spots) disc(pen, spot, (x.length > 500 ? 1.5 : 3) * ratio, colour, colour);
      }
    });
  }

  paintOn(canvas: HTMLCanvasElement, ratio: number): void {
    const scale = ratio / devicePixelRatio;
    if (!this.plot) return;
    const drawing = enlarged(
      this.plot,
      scale,
      (size, parent) => new uPlot({ ...size, ...this.options(scale) }, this.ranges(), parent),
    );
    paintWithLegend(canvas, ratio, this.plot, drawing, this.keys);
  }

  /** After the curves have changed. */
  redraw(): void {
    this.plot?.redraw(false);
  }
}
