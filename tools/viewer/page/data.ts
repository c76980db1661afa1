// What the command sends, as describe.c, plots.c, recording.c, files.c and protocol.c write it. Bytes are in base 64.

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
  edges: { from: number; to: number; variable: string; isLink: boolean }[];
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
  /** There were more of them than rows could be kept. */
  lacksPeaks?: boolean;
  /** Then the first column is the case and not the time, and the inputs follow. */
  sweep?: {
    /** For each, the texts whose places it gives, if it gives no plain numbers. */
    inputs: string[][];
    /** The rows from here on are cases that failed. */
    firstFailed: number;
    failed: number;
  };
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

export interface Change {
  path: string;
  value: number;
  /** The file's. */
  original: number;
  isSwitch: boolean;
  uneven: boolean;
}

export interface LiveState {
  title: string;
  fileError: string;
  error: string;
  notice: string;
  changes: Change[];
  stopped: boolean;
  playing: boolean;
  speed: number;
  stepsPerFrame: number;
  version: number;
  runs: number;
  scene?: SceneData;
  frame?: string;
  knobValues?: number[];
  /** The variables of the chosen thing, by column and component. */
  thing?: (number | null)[][];
}
