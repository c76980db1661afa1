// Where the boxes and arrows of the diagram go. It shows one level: the model's modules, or the parts of one.
import { graphlib, layout } from "@dagrejs/dagre";
import type { SceneData, Vertex } from "./data";

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  index: number;
  name: string;
  subtitle: string;
  width: number;
  height: number;
  /** It is no part of the module that is shown, but trades variables with one. */
  outside: boolean;
}

export interface Arrow extends Point {
  from: number;
  to: number;
  points: Point[];
  variables: string[];
  lines: string[];
  isLink: boolean;
}

export const LINE_HEIGHT = 14;
const [MOST_LINES, LINE_LETTERS] = [4, 16];

/** The holders of a vertex, from the outermost, and then itself. */
export function lineage(vertices: Vertex[], index: number): number[] {
  return index < 0 ? [] : [...lineage(vertices, vertices[index].parent), index];
}

function wrapped(names: string[]): string[] {
  const lines: string[] = [];
  for (const name of names)
    if (lines.length && lines[lines.length - 1].length + name.length < LINE_LETTERS)
      lines.push(`${lines.pop()}, ${name}`);
    else lines.push(name);
  return lines.length > MOST_LINES ? [...lines.slice(0, MOST_LINES - 1), "…"] : lines;
}

/** `level` is the vertex whose parts are shown, or -1. */
export function arrange({ vertices, edges }: SceneData, level: number) {
  const graph = new graphlib.Graph({ multigraph: true });
  graph.setGraph({ rankdir: "LR", nodesep: 24, edgesep: 14, ranksep: 44, marginx: 24, marginy: 24 });
  const above = lineage(vertices, level);
  const shownAs = (index: number) => lineage(vertices, index).find((holder) => !above.includes(holder)) ?? index;
  const isInside = (index: number) => index === level || vertices[index].parent === level;
  const addBox = (index: number) => {
    const { path, type, count } = vertices[index];
    const name = level >= 0 && vertices[index].parent === level ? path.slice(vertices[level].path.length + 1) : path;
    const subtitle = index === level ? "its own variables" : count === 1 ? type : `${count} × ${type}`;
    const width = 40 + 7.5 * Math.max(name.length, subtitle.length);
    graph.setNode(String(index), { index, name, subtitle, width, height: 46, outside: !isInside(index) });
  };
  vertices.forEach(({ parent }, index) => parent === level && addBox(index));

  const flows = new Map<string, Pick<Arrow, "from" | "to" | "variables" | "isLink">>();
  for (const edge of edges) {
    const [from, to] = [shownAs(edge.from), shownAs(edge.to)];
    if (from === to || !(isInside(from) || isInside(to))) continue;
    const flow = flows.get(`${from} ${to}`) ?? { from, to, variables: [], isLink: false };
    flows.set(`${from} ${to}`, flow);
    flow.isLink ||= edge.isLink;
    if (!flow.variables.includes(edge.variable)) flow.variables.push(edge.variable);
  }
  for (const flow of flows.values()) {
    const lines = wrapped(flow.variables);
    const size = { width: 6.5 * Math.max(...lines.map(({ length }) => length)), height: LINE_HEIGHT * lines.length };
    [flow.from, flow.to].forEach(addBox);
    graph.setEdge(String(flow.from), String(flow.to), { ...flow, ...size, lines, labelpos: "c" });
  }
  layout(graph);
  const { width, height } = graph.graph() as Box;
  return {
    width: Math.max(width, 1),
    height: Math.max(height, 1),
    boxes: graph.nodes().map((name) => graph.node(name) as Box),
    arrows: graph.edges().map((edge) => graph.edge(edge) as Arrow),
  };
}
