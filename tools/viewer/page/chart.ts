// One plot: some columns of a table against the time or against another column, with a cursor.
import uPlot from "uplot";
import { axesOf, drawWithin, rangeOf } from "./axes";
import { button, make, setText } from "./dom";
import { disc, stroke, type Pen } from "./figures";
import { format, search, spread } from "./numbers";
import { FONT, SERIES } from "./palette";
import { savePicture } from "./save";
import type { Group, Table } from "./table";

const MOST_SERIES = 8;

/** A long list is filled in when it is first used. */
function chooser(label: string, choices: Group[], chosen: Group, choose: (group: Group) => void): HTMLElement {
  const select = make("select", { ariaLabel: label }, new Option(chosen.name));
  const fill = () => {
    select.onfocus = select.onpointerdown = null;
    select.replaceChildren();
    for (const choice of choices) select.append(new Option(choice.name, undefined, false, choice.name === chosen.name));
  };
  if (choices.length < 200) fill();
  else select.onfocus = select.onpointerdown = fill;
  select.onchange = () => choose(choices[select.selectedIndex]);
  return select;
}

export class Chart {
  private readonly area = make("div", { className: "area" });
  private readonly legend = make("div", { className: "legend" });
  readonly element: HTMLElement;
  private plot?: uPlot;
  private series: { column: number; value: HTMLElement; cursor: HTMLElement }[] = [];
  private zoomed = false;
  private time = NaN;

  constructor(
    private readonly table: Table,
    private y: Group,
    private x: number,
    private readonly seek?: (time: number) => void,
  ) {
    const singles = table.data.labels.map((name, column) => ({ name, columns: [column] }));
    const several = table.groups.filter(({ columns }) => columns.length > 1);
    const bar = make("div", { className: "bar" });
    bar.append(
      chooser("Plot", [...several, ...singles], y, (group) => this.show(group, this.x)),
      "against",
    );
    bar.append(chooser("Against", singles, singles[x], ({ columns }) => this.show(this.y, columns[0])));
    bar.append(button("PNG", () => savePicture(this, this.y.name), "Save this plot"));
    this.element = make("figure", {}, bar, this.area, this.legend);
    new ResizeObserver(() => {
      if (!this.area.clientWidth) return;
      if (this.plot) this.plot.setSize(this.size());
      else this.show(this.y, this.x);
    }).observe(this.area);
  }

  private size() {
    return { width: this.area.clientWidth, height: this.area.clientHeight };
  }

  private get overTime(): boolean {
    return this.table.timed && this.x === 0;
  }

  /** uPlot wants rising x. For any other it gets only the ranges, and drawCurves() does the rest. */
  private data(): uPlot.AlignedData {
    const [x, ys] = [this.table.columns[this.x], this.series.map(({ column }) => this.table.columns[column])];
    if (!this.overTime) return [rangeOf([x]), rangeOf(ys)];
    return [x, ...ys.map((y) => Array.from(y, (number) => (Number.isFinite(number) ? number : null)))];
  }

  private spot(plot: uPlot, column: number, row: number, onCanvas: boolean): [number, number] {
    const { columns } = this.table;
    return [plot.valToPos(columns[this.x][row], "x", onCanvas), plot.valToPos(columns[column][row], "y", onCanvas)];
  }

  private drawCurves(plot: uPlot, pen: Pen): void {
    this.series.forEach(({ column }, k) => {
      const spots = Array.from(this.table.columns[column], (_, row) => this.spot(plot, column, row, true));
      if (this.table.timed) stroke(pen, spots, SERIES[k], (spots.length > 2000 ? 0.7 : 1.4) * uPlot.pxRatio);
      else
        for (const spot of spots)
          disc(pen, spot, (spots.length > 500 ? 1.5 : 3.5) * uPlot.pxRatio, SERIES[k], SERIES[k]);
    });
  }

  private options(): uPlot.Options {
    const { table, overTime } = this;
    const lines = this.series.map((_, k) => ({ stroke: SERIES[k], width: 1.5, points: { show: false } }));
    return {
      ...this.size(),
      legend: { show: false },
      cursor: { points: { show: false }, y: false, drag: { x: true, y: !overTime } },
      scales: { x: { time: false } },
      series: [{}, ...(overTime ? lines : [{ paths: () => null, points: { show: false } }])],
      axes: axesOf(table.title(table.data.labels[this.x], this.x), table.title(this.y.name, this.y.columns[0])),
      hooks: {
        draw: [(plot) => (overTime || drawWithin(plot, (pen) => this.drawCurves(plot, pen)), this.setTime(this.time))],
        setSelect: [({ select }) => (this.zoomed ||= select.width > 0)],
      },
    };
  }

  private show(y: Group, x: number): void {
    [this.y, this.x, this.zoomed] = [y, x, false];
    this.legend.replaceChildren();
    this.series = spread(y.columns.length, MOST_SERIES).map((index, k) => {
      const [column, value, swatch] = [y.columns[index], make("output"), make("i")];
      const cursor = make("div", { className: this.overTime && k === 0 ? "cursor now" : "cursor" });
      swatch.style.background = cursor.style.background = SERIES[k];
      this.legend.append(make("span", {}, swatch, this.table.data.labels[column], value));
      return { column, value, cursor };
    });
    if (y.columns.length > MOST_SERIES) this.legend.append(`${MOST_SERIES} of ${y.columns.length}`);
    this.plot?.destroy();
    const plot = (this.plot = new uPlot(this.options(), this.data(), this.area));
    plot.over.append(...this.series.map(({ cursor }) => cursor));
    plot.over.onclick = ({ offsetX, offsetY }) => this.click(plot, offsetX, offsetY);
    plot.over.ondblclick = () => (this.zoomed = false);
  }

  private click(plot: uPlot, x: number, y: number): void {
    if (this.overTime) return this.seek?.(plot.posToVal(x, "x"));
    let [least, nearest] = [Infinity, 0];
    for (const { column } of this.series)
      for (let row = 0; row < this.table.data.rows; row++) {
        const spot = this.spot(plot, column, row, false);
        const distance = Math.hypot(spot[0] - x, spot[1] - y);
        if (distance < least) [least, nearest] = [distance, row];
      }
    if (this.table.timed) this.seek?.(this.table.columns[0][nearest]);
    else this.markRow(plot, nearest);
  }

  private markRow(plot: uPlot, row: number): void {
    for (const { column, value, cursor } of this.series) {
      const [x, y] = this.spot(plot, column, row, false);
      cursor.style.translate = `${x}px ${y}px`;
      cursor.style.display = Number.isFinite(x + y) ? "block" : "none";
      setText(value, format(this.table.columns[column][row]));
    }
  }

  setTime(time: number): void {
    this.time = time;
    if (this.plot && this.table.timed)
      this.markRow(this.plot, search(this.table.columns[0], time + 1e-12 * Math.abs(time)));
  }

  /** After the table has been loaded again. */
  refresh(): void {
    this.plot?.setData(this.data(), !this.zoomed);
    if (this.zoomed) this.plot?.redraw();
  }

  /** With its legend and its cursor, which on the screen are not part of the canvas. */
  paintOn(canvas: HTMLCanvasElement): void {
    const { plot } = this;
    const [pen, ratio] = [canvas.getContext("2d"), uPlot.pxRatio];
    if (!plot || !pen) return;
    const top = 8 + 18 * Math.ceil(this.series.length / 3);
    Object.assign(canvas, { width: plot.ctx.canvas.width, height: plot.ctx.canvas.height + top * ratio });
    pen.fillStyle = "white";
    pen.fillRect(0, 0, canvas.width, canvas.height);
    pen.drawImage(plot.ctx.canvas, 0, top * ratio);
    pen.scale(ratio, ratio);
    pen.font = FONT;
    this.series.forEach(({ column }, k) => {
      pen.fillStyle = SERIES[k];
      pen.fillText(
        `— ${this.table.data.labels[column]}`,
        60 + ((k % 3) * (plot.width - 60)) / 3,
        18 + 18 * Math.floor(k / 3),
      );
      const [x, y] = this.spot(plot, column, search(this.table.columns[0], this.time), true);
      if (this.table.timed) disc(pen, [x / ratio, top + y / ratio], 4, SERIES[k], "white");
    });
  }
}
