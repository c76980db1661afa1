// Draws some columns of a table against another, at any size, and finds rows in the drawing.
import uPlot from "uplot";
import { axesOf, drawWithin, enlarged, paddingOf, rangeOf } from "./axes";
import { paintCases, type Colouring } from "./cases";
import { disc, stroke, type Pen } from "./figures";
import { clamp, search } from "./numbers";
import { SERIES } from "./palette";
import type { Table } from "./table";

export interface Content {
  table: Table;
  x: number;
  ys: number[];
  title: string;
  /** Only for a sweep. */
  colouring?: Colouring;
}

/** In pixels. A peak this near to the pointer is what it reads. */
const REACH = 5;

export class Curves {
  readonly view: uPlot;
  readonly overTime: boolean;
  private zoomed = false;

  constructor(
    private readonly content: Content,
    size: { width: number; height: number },
    parent: HTMLElement,
    private readonly onDraw?: () => void,
    private readonly scale = 1,
  ) {
    this.overTime = !content.colouring && content.x === 0;
    this.view = new uPlot({ ...size, ...this.options() }, this.data(), parent);
    this.view.over.ondblclick = () => (this.zoomed = false);
  }

  /** uPlot wants rising x. For any other it gets only the ranges, and drawPoints() does the rest. */
  private data(): uPlot.AlignedData {
    const { table, x, ys } = this.content;
    const columns = ys.map((column) => table.columns[column]);
    if (!this.overTime) return [rangeOf([table.columns[x]]), rangeOf(columns)];
    return [table.columns[x], ...columns.map((y) => Array.from(y, (value) => (Number.isFinite(value) ? value : null)))];
  }

  /** An input that gives places in a list of texts is marked with those. */
  private marksOf(column: number): uPlot.Axis {
    const texts = this.content.table.texts(column);
    if (texts.length === 0) return {};
    return {
      splits: (_, __, low, high) => [...texts.keys()].filter((place) => place >= low && place <= high),
      values: (_, places) => places.map((place) => texts[place]),
    };
  }

  private options(): Omit<uPlot.Options, "width" | "height"> {
    const { overTime, scale } = this;
    const { table, x, ys, title } = this.content;
    const axes = axesOf(table.title(table.data.labels[x], x), table.title(title, ys[0]), scale);
    const lines = ys.map((_, k) => ({ stroke: SERIES[k], width: 1.5 * scale, points: { show: false } }));
    return {
      legend: { show: false },
      padding: paddingOf(scale),
      cursor: { points: { show: false }, x: false, y: false, drag: { x: true, y: !overTime } },
      scales: { x: { time: false } },
      series: [{}, ...(overTime ? lines : [{ paths: () => null, points: { show: false } }])],
      axes: [x, ys[0]].map((column, k) => ({ ...axes[k], ...this.marksOf(column) })),
      hooks: {
        draw: [() => (overTime || drawWithin(this.view, (pen) => this.drawPoints(pen)), this.onDraw?.())],
        setSelect: [({ select }) => (this.zoomed ||= select.width > 0)],
      },
    };
  }

  /** A failed case has no measures, and lies along the foot. */
  spot(column: number, row: number, onCanvas = false): [number, number] {
    const { view } = this;
    const { table, x } = this.content;
    const [y, { min = 0, max = 1 }] = [table.columns[column][row], view.scales.y];
    const shown = table.hasFailed(row) && Number.isNaN(y) ? min + (max - min) / 60 : y;
    return [view.valToPos(table.columns[x][row], "x", onCanvas), view.valToPos(shown, "y", onCanvas)];
  }

  /** A line between two rows of a thinned run would cut across where it never went. */
  private drawPoints(pen: Pen): void {
    const { table, ys, colouring } = this.content;
    const ratio = uPlot.pxRatio * this.scale;
    ys.forEach((column, k) => {
      const spots = Array.from(table.columns[column], (_, row) => this.spot(column, row, true));
      if (colouring) paintCases(pen, table, spots, colouring, ratio);
      else if (table.thinned) for (const spot of spots) disc(pen, spot, 0.6 * ratio, SERIES[k], SERIES[k]);
      else stroke(pen, spots, SERIES[k], (spots.length > 2000 ? 0.7 : 1.4) * ratio);
    });
  }

  /** Over time it is the row at about that time whose value is nearest, so that a peak is easy to read. */
  rowAt(x: number, y: number): number {
    const { view, overTime } = this;
    const { table, ys } = this.content;
    let [first, last] = [0, table.data.rows - 1];
    if (overTime) {
      const [times, time] = [table.columns[0], (offset: number) => view.posToVal(x + offset, "x")];
      [first, last] = [search(times, time(-REACH)) + 1, search(times, time(REACH))];
      if (first > last) return last + Number(times[last + 1] - time(0) < time(0) - times[last]);
      if (times[0] >= time(-REACH)) first = 0;
    }
    let [least, nearest] = [Infinity, first];
    for (const column of ys)
      for (let row = first; row <= last; row++) {
        const [dx, dy] = this.spot(column, row).map((place, axis) => place - (axis ? y : x));
        const distance = overTime ? Math.abs(dy) + 1e-9 * Math.abs(dx) : Math.hypot(dx, dy);
        if (distance < least) [least, nearest] = [distance, row];
      }
    return nearest;
  }

  /** About a row. */
  zoom(factor: number, row: number): void {
    const { table, x, ys } = this.content;
    for (const [axis, column] of Object.entries(this.overTime ? { x } : { x, y: ys[0] })) {
      const { min = 0, max = 1 } = this.view.scales[axis];
      const held = clamp(table.columns[column][row] || 0, min, max);
      this.view.setScale(axis, { min: held + (min - held) / factor, max: held + (max - held) / factor });
    }
    this.zoomed = true;
  }

  /** After the table has been loaded again, or to undo a zoom. */
  refresh(keepZoom = true): void {
    this.zoomed &&= keepZoom;
    this.view.setData(this.data(), !this.zoomed);
    if (this.zoomed) this.view.redraw();
  }

  /** The same drawing, `scale` times as fine. */
  enlarged(scale: number): HTMLCanvasElement {
    return enlarged(this.view, scale, (size, parent) => new Curves(this.content, size, parent, undefined, scale).view);
  }
}
