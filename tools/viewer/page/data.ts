// What the command sends, as describe.c, plots.c, replay.c and protocol.c write it. Bytes are in base 64.

export interface ColumnData {
  name: string;
  unit: string;
  rate: string | null;
  width: number;
  writable: boolean;
  /** Bytes for each number in a frame; 0 if frames do not carry it. */
  precision: number;
  /** By component: a double for each row, or one for all. */
  constants: string[];
}

export type OperandKey = "at" | "to" | "size" | "colour" | "mass" | "turn";
export type DrawingData = { figure: string } & Partial<Record<OperandKey, { name: string; targets?: string }>>;

export interface KindData {
  type: string;
  index: number;
  rows: number;
  instances?: string;
  namings: [path: string, count: number, indexed: boolean][];
  columns: ColumnData[];
  drawings: DrawingData[];
}

export interface Vertex {
  path: string;
  type: string;
  count: number;
  parent: number;
  turn: number;
  switchable: boolean;
  off: boolean;
}

export interface Knob {
  path: string;
  unit: string;
  value: number;
  isParam?: boolean;
  uneven?: boolean;
}

export interface SceneData {
  dimensions: number;
  step: number;
  frameSize: number;
  kinds: KindData[];
  vertexCount: number;
  vertices: Vertex[];
  edges: { user: number; used: number; label: string; isLink: boolean }[];
  order: string[];
  knobs: Knob[];
}

export interface TableData {
  name: string;
  labels: string[];
  units?: string[];
  rows: number;
  /** The rows before thinning. */
  seen: number;
  precision: number;
  data: string;
  /** Only in a table that is not over time: the column to plot against. */
  x?: number;
}

export interface PlotData {
  title: string;
  xLabel: string;
  yLabel: string;
  logarithmic: boolean;
  curves: { label: string | null; x: string; y: string; points: boolean }[];
}

export interface ModeData {
  label: string;
  isZero: boolean;
  /** Its shape, unless the page has a scene. */
  real: string;
  imaginary: string;
}

export interface FileData {
  title: string;
  tables: TableData[];
  scene?: SceneData;
  frames?: string;
  period?: number;
  error?: string | null;
  /** A report has these in place of tables. */
  plots?: PlotData[];
  notes?: string[];
  modes?: ModeData[];
}

export interface LiveState {
  title: string;
  error: string | null;
  playing: boolean;
  speed: number;
  stepsPerFrame: number;
  version: number;
  runs: number;
  scene?: SceneData;
  frame?: string;
  /** The variables of the chosen thing, by column and component. */
  thing?: (number | null)[][];
}
