// A table's numbers, and which of its columns belong in one plot.
import type { TableData } from "./data";
import { format } from "./numbers";
import { decode, unpack } from "./unpack";

export interface Group {
  name: string;
  columns: number[];
}

const withoutAxis = (label: string): string => label.replace(/\.[wxyz]$/, "");

function sharedStem(labels: string[]): string | undefined {
  const stem = withoutAxis(labels[0]);
  return labels.every((label) => withoutAxis(label) === stem) ? stem : undefined;
}

export class Table {
  columns: Float64Array[] = [];
  readonly groups: Group[];
  /** The columns of a sweep's inputs. */
  readonly inputs: number[];

  constructor(public data: TableData) {
    this.load(data);
    this.inputs = data.sweep?.inputs.map((_, k) => k + 1) ?? [];
    const groups = new Map<string, Group>();
    data.labels.forEach((label, column) => {
      if (column === 0 || (this.inputs.includes(column) && this.inputs.length < data.labels.length - 1)) return;
      // Components and elements go together, as do variables with one name and unit.
      const stem = data.sweep ? label : withoutAxis(label).replace(/\[\d+\]/g, "[*]");
      const unit = this.unit(column);
      const key = unit ? `${unit} ${stem.split(".").pop()}` : stem;
      const group = groups.get(key) ?? { name: stem, columns: [] };
      if (group.name !== stem) group.name = stem.split(".").pop() ?? stem;
      group.columns.push(column);
      groups.set(key, group);
    });
    this.groups = [...groups.values()].map(({ name, columns }) => ({
      name:
        columns.length === 1
          ? data.labels[columns[0]]
          : (sharedStem(columns.map((column) => data.labels[column])) ?? name),
      columns,
    }));
  }

  get thinned(): boolean {
    return this.data.rows < this.data.seen;
  }

  hasFailed(row: number): boolean {
    return row >= (this.data.sweep?.firstFailed ?? Infinity);
  }

  texts(column: number): string[] {
    return this.data.sweep?.inputs[column - 1] ?? [];
  }

  text(column: number, value: number, digits = column === 0 ? 10 : 6): string {
    return this.texts(column)[value] ?? (this.data.sweep && column === 0 ? String(value) : format(value, digits));
  }

  /** "t = 1.5 s", or "case 4: k = 2, c = 0.5"; with these columns too. */
  nameOf(row: number, more: number[] = []): string {
    const shown = new Set([0, ...this.inputs, ...(this.hasFailed(row) ? [] : more)]);
    const [first, ...rest] = [...shown].map((column) =>
      `${this.data.labels[column]} = ${this.text(column, this.columns[column][row])} ${this.unit(column)}`.trim(),
    );
    if (!this.data.sweep) return [first, ...rest].join(", ");
    return `case ${this.columns[0][row]}${this.hasFailed(row) ? " failed" : ""}: ${rest.join(", ")}`;
  }

  load(data: TableData): void {
    const bytes = decode(data.data);
    let offset = 0;
    this.data = data;
    this.columns = data.labels.map((_, k) => {
      const numbers = new Float64Array(data.rows);
      offset = unpack(bytes, offset, k === 0 ? 8 : data.precision, numbers);
      return numbers;
    });
  }

  unit(column: number): string {
    const unit = this.data.units?.[column] ?? "";
    return unit === "1" ? "" : unit;
  }

  title(name: string, column: number): string {
    const unit = this.unit(column);
    return unit && !name.endsWith(`[${unit}]`) ? `${name} (${unit})` : name;
  }
}
