// A plot in a report: lines and points, each with its own x.
import uPlot from "uplot";
import { axesOf, drawWithin, rangeOf } from "./axes";
import type { PlotData } from "./data";
import { make } from "./dom";
import { disc, stroke } from "./figures";
import { SERIES } from "./palette";
import { doubles } from "./unpack";

export class Plot {
  readonly element: HTMLElement;
  readonly curves: { x: Float64Array; y: Float64Array; points: boolean; colour: string }[];
  private plot?: uPlot;

  constructor(private readonly data: PlotData) {
    const area = make("div", { className: "area" });
    const legend = make("div", { className: "legend" });
    this.curves = data.curves.map(({ label, x, y, points }, k) => {
      const [swatch, colour] = [make("i"), SERIES[k % SERIES.length]];
      swatch.style.background = colour;
      if (label) legend.append(make("span", {}, swatch, label));
      return { x: doubles(x), y: doubles(y), points, colour };
    });
    const ranges = this.ranges();
    this.element = make("figure", {}, make("div", { className: "bar" }, make("b", {}, data.title)), area, legend);
    new ResizeObserver(() => {
      const size = { width: area.clientWidth, height: area.clientHeight };
      if (!size.width) return;
      if (this.plot) this.plot.setSize(size);
      else this.plot = new uPlot({ ...size, ...this.options() }, ranges, area);
    }).observe(area);
  }

  /** uPlot gets only these, and draw() does the rest. */
  private ranges(): uPlot.AlignedData {
    const { logarithmic } = this.data;
    const x = rangeOf(this.curves.map(({ x }) => (logarithmic ? x.map(Math.log10) : x)));
    return [logarithmic ? x.map((power) => 10 ** power) : x, rangeOf(this.curves.map(({ y }) => y))];
  }

  private options(): Omit<uPlot.Options, "width" | "height"> {
    return {
      legend: { show: false },
      cursor: { points: { show: false }, drag: { x: true, y: true } },
      scales: { x: { time: false, distr: this.data.logarithmic ? 3 : 1, range: (_, low, high) => [low, high] } },
      series: [{}, { paths: () => null, points: { show: false } }],
      axes: axesOf(this.data.xLabel, this.data.yLabel),
      hooks: { draw: [(plot) => this.draw(plot)] },
    };
  }

  private draw(plot: uPlot): void {
    drawWithin(plot, (pen) => {
      for (const { x, y, points, colour } of this.curves) {
        const spots = Array.from(x, (at, k): [number, number] => [
          plot.valToPos(at, "x", true),
          plot.valToPos(y[k], "y", true),
        ]).filter(([across, down]) => Number.isFinite(across + down));
        if (!points) stroke(pen, spots, colour, 1.5 * uPlot.pxRatio);
        else for (const spot of spots) disc(pen, spot, (x.length > 500 ? 1.5 : 3) * uPlot.pxRatio, colour, colour);
      }
    });
  }

  /** After the curves have changed. */
  redraw(): void {
    this.plot?.redraw(false);
  }
}
