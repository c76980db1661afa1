// The plots of all tables.
import { Chart } from "./chart";
import type { TableData } from "./data";
import { make } from "./dom";
import { Table, type Group } from "./table";
import type { Video } from "./video";

/** Each can be turned to any column of its table. */
const MOST_CHARTS = 8;

export class Charts {
  readonly element = make("section", { id: "charts" });
  private charts: Chart[] = [];
  private tables: Table[] = [];
  private shape = "";
  private time = NaN;

  constructor(
    private readonly video: Video,
    private readonly seek?: (time: number) => void,
  ) {}

  /** With nothing else to show, a plot can be filmed, and a few columns also get a phase portrait. */
  private chartsOf(table: Table, alone: boolean): Chart[] {
    const { labels, sweep } = table.data;
    const chart = (group: Group, x: number) =>
      new Chart(table, group, x, this.seek, alone && !sweep ? this.video : undefined);
    const most = Math.ceil(MOST_CHARTS / this.tables.length);
    const charts = table.groups.slice(0, most).map((group) => chart(group, table.inputs.at(-1) ?? 0));
    const last = labels.length - 1;
    if (alone && !sweep && (last === 2 || last === 3)) charts.push(chart({ name: labels[last], columns: [last] }, 1));
    return charts;
  }

  /** Plots, and the user's choices in them, stay for as long as the columns do. */
  load(tables: TableData[], alone: boolean): void {
    const shape = JSON.stringify(tables.map(({ labels }) => labels));
    if (shape === this.shape) {
      this.tables.forEach((table, k) => table.load(tables[k]));
      for (const chart of this.charts) chart.refresh();
      return;
    }
    this.shape = shape;
    this.tables = tables.map((data) => new Table(data));
    this.charts = this.tables.flatMap((table) => this.chartsOf(table, alone));
    this.setTime(this.time);
    this.element.replaceChildren(...this.charts.map(({ element }) => element));
  }

  setTime(time: number): void {
    this.time = time;
    for (const chart of this.charts) chart.setTime(time);
  }

  /** What the plots leave out, in words. */
  notes(): string[] {
    const notes = this.tables.flatMap(notesOn).slice(0, 3);
    if (this.tables.some(({ data }) => data.precision < 8)) notes.push("Plotted numbers are rounded to 16 bits.");
    return notes;
  }
}

function notesOn(table: Table): string[] {
  const { name, rows, seen, sweep, lacksPeaks } = table.data;
  const kept = lacksPeaks ? "too few for the peaks of all its columns" : "keeping peaks";
  if (!sweep) return table.thinned ? [`${name} is thinned from ${seen} rows to ${rows}, ${kept}.`] : [];
  const notes = table.thinned ? [`The plots show ${rows} of ${seen} cases.`] : [];
  if (sweep.failed) notes.push(`${sweep.failed} of ${seen} cases failed. First, ${table.nameOf(sweep.firstFailed)}.`);
  return notes;
}
