// One plot with its controls, its legend, and a cursor on one row: the one under the pointer, or else the present one.
import { colourBy } from "./cases";
import { Curves } from "./curves";
import { make, onKeys, setText } from "./dom";
import { disc } from "./figures";
import { legendEntry, paintWithLegend, type Key } from "./legend";
import { clamp, format, search, spread } from "./numbers";
import { INK, SERIES } from "./palette";
import { pictureButton } from "./save";
import type { Group, Table } from "./table";
import type { Video } from "./video";

const MOST_SERIES = 8;
const KEYS = "The arrows move the cursor, with Shift further. + and − zoom, and 0 undoes that.";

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
  private readonly area = make("div", {
    className: "area",
    tabIndex: 0,
    role: "application",
    ariaLabel: `Plot. ${KEYS}`,
  });
  private readonly reading = make("output", { className: "reading", ariaLive: "off" });
  private readonly legend = make("div", { className: "legend" });
  readonly element: HTMLElement;
  private plot?: Curves;
  private series: { column: number; value: HTMLElement; cursor: HTMLElement }[] = [];
  private keys: Key[] = [];
  private shade?: number;
  private time = NaN;
  private pointer?: [number, number];
  private chosenRow?: number;

  constructor(
    private readonly table: Table,
    private y: Group,
    private x: number,
    private readonly seek?: (time: number) => void,
    video?: Video,
  ) {
    const singles = table.data.labels.map((name, column) => ({ name, columns: [column] }));
    const several = table.groups.filter(({ columns }) => columns.length > 1);
    const bar = make("div", { className: "bar" });
    bar.append(
      chooser("Plot", [...several, ...singles], y, (group) => ((this.y = group), this.show())),
      "against",
      chooser("Against", singles, singles[x], ({ columns }) => (([this.x] = columns), this.show())),
    );
    if (table.data.sweep) {
      const none = { name: "nothing", columns: [] };
      this.shade = table.inputs.findLast((column) => column !== x);
      const first = this.shade === undefined ? none : singles[this.shade];
      bar.append(
        "by",
        chooser("Colour by", [none, ...singles], first, ({ columns }) => (([this.shade] = columns), this.show())),
      );
    }
    const name = () => this.y.name;
    bar.append(pictureButton("Save plot", this, name), ...(video ? [video.button(this, name)] : []));
    this.element = make("figure", {}, bar, this.area, this.reading, this.legend);
    this.addKeys();
    new ResizeObserver(() => {
      if (!this.area.clientWidth) return;
      if (this.plot) this.plot.view.setSize(this.size());
      else this.show();
    }).observe(this.area);
  }

  private size() {
    return { width: this.area.clientWidth, height: this.area.clientHeight };
  }

  private show(): void {
    const { table, x, y } = this;
    const ys = spread(y.columns.length, MOST_SERIES).map((index) => y.columns[index]);
    const colouring = table.data.sweep && colourBy(table, this.shade);
    const lines = ys.map((column, k) => ({ sign: "━", colour: SERIES[k], label: table.data.labels[column] }));
    this.keys = colouring?.keys ?? lines;
    this.plot?.view.destroy();
    const plot = (this.plot = new Curves({ table, x, ys, title: y.name, colouring }, this.size(), this.area, () =>
      this.mark(),
    ));
    this.series = ys.map((column, k) => {
      const cursor = make("div", { className: plot.overTime && k === 0 ? "cursor now" : "cursor" });
      cursor.style.background = colouring ? INK : SERIES[k];
      return { column, value: make("output", { ariaLive: "off" }), cursor };
    });
    this.legend.replaceChildren(
      ...this.keys.map((key, k) => legendEntry(key, ...(colouring ? [] : [this.series[k].value]))),
    );
    if (y.columns.length > MOST_SERIES) this.legend.append(`${MOST_SERIES} of ${y.columns.length}`);
    const { over } = plot.view;
    over.append(...this.series.map(({ cursor }) => cursor));
    over.onpointermove = ({ offsetX, offsetY }) => ((this.pointer = [offsetX, offsetY]), this.mark());
    over.onpointerleave = () => ((this.pointer = undefined), this.mark());
    over.onclick = ({ offsetX, offsetY }) => this.choose(plot.rowAt(offsetX, offsetY));
  }

  // ---- The cursor ----

  private row(): number | undefined {
    const { table, plot, pointer, time } = this;
    if (!plot || table.data.rows === 0) return undefined;
    if (pointer) return plot.rowAt(...pointer);
    if (this.chosenRow !== undefined) return Math.min(this.chosenRow, table.data.rows - 1);
    return table.data.sweep ? undefined : search(table.columns[0], time + 1e-12 * Math.abs(time));
  }

  private mark(): void {
    const { table, plot } = this;
    const row = this.row();
    setText(
      this.reading,
      row === undefined ? "" : table.nameOf(row, table.data.sweep ? [this.x, ...this.y.columns] : [this.x]),
    );
    for (const { column, value, cursor } of this.series) {
      const [x, y] = plot && row !== undefined ? plot.spot(column, row) : [NaN, NaN];
      cursor.style.translate = `${x}px ${y}px`;
      cursor.style.display = Number.isFinite(x + y) ? "block" : "none";
      setText(value, row === undefined ? "" : format(table.columns[column][row]));
    }
  }

  /** It stays until the time moves on. */
  private choose(row: number): void {
    if (this.table.data.rows === 0) return;
    row = clamp(row, 0, this.table.data.rows - 1);
    if (!this.table.data.sweep) this.seek?.(this.table.columns[0][row]);
    this.chosenRow = row;
    this.mark();
  }

  private addKeys(): void {
    const move = (direction: number) => (event: KeyboardEvent) => {
      const rows = event.shiftKey ? Math.ceil(this.table.data.rows / 50) : 1;
      const from = this.row() ?? -direction;
      this.pointer = undefined;
      this.choose(from + direction * rows);
    };
    const zoom = (factor: number) => () => this.plot?.zoom(factor, this.row() ?? 0);
    const actions = { ArrowLeft: move(-1), ArrowRight: move(1), "+": zoom(2), "-": zoom(0.5) };
    onKeys({ ...actions, "0": () => this.plot?.refresh(false) }, this.area);
  }

  setTime(time: number): void {
    if (!Object.is(time, this.time)) this.chosenRow = undefined;
    this.time = time;
    this.mark();
  }

  /** After the table has been loaded again. */
  refresh(): void {
    this.plot?.refresh();
  }

  // ---- Saving ----

  /** With its legend, which on the screen is not part of the canvas. A video has the cursor too. */
  paintOn(canvas: HTMLCanvasElement, ratio: number, moving = false): void {
    const { plot } = this;
    const pen = canvas.getContext("2d");
    if (!plot || !pen) return;
    const top = paintWithLegend(canvas, ratio, plot.view, plot.enlarged(ratio / devicePixelRatio), this.keys);
    const row = moving ? this.row() : undefined;
    if (row === undefined) return;
    this.series.forEach(({ column }, k) => {
      const [x, y] = plot.spot(column, row, true).map((place) => place / devicePixelRatio);
      disc(pen, [x, top + y], 4, SERIES[k], "white");
    });
  }
}
