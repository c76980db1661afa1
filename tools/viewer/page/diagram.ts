// The modules, the variables that flow between them, and the order of their work.
import type { SceneData, Vertex } from "./data";
import { button, make, onKeys, onWheel } from "./dom";
import { arrange, lineage, LINE_HEIGHT, type Arrow, type Box } from "./layout";
import { clamp } from "./numbers";
import { CHOSEN, INK, MUTED, PANEL } from "./palette";
import { download, modelName } from "./save";

const KEY =
  "An arrow leads from the module that writes a variable to the one that reads it: " +
  "solid through a link, and dashed in an expression. A stack is an array. Point at a module to see its arrows alone, and open one with + to see its parts.";

// Looks are attributes, so that a saved file needs no style sheet.
function shape(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** Centred on the point. */
const text = (words: string, x: number, y: number, more = {}) => shape("text", { x, y: y + 4, ...more }, words);

function drawBox(vertex: Vertex, { x, y, width, height, name, subtitle, outside }: Box): SVGElement {
  const [left, top] = [-width / 2, -height / 2];
  const look = { rx: 6, stroke: MUTED, fill: outside ? "white" : PANEL, "stroke-dasharray": outside ? "2 3" : "none" };
  const card = (shift: number) => shape("rect", { x: left + shift, y: top + shift, width, height, ...look });
  const turn = [
    shape("circle", { cx: left, cy: top, r: 10, fill: CHOSEN }),
    text(String(vertex.turn), left, top, { fill: "white" }),
  ];
  return shape(
    "g",
    { class: "vertex", transform: `translate(${x} ${y})`, opacity: vertex.off ? 0.4 : 1 },
    ...(vertex.count > 1 ? [6, 3, 0] : [0]).map(card),
    text(name, 0, -8, { "font-weight": 600, "font-size": 13 }),
    text(subtitle, 0, 10, { fill: MUTED }),
    ...(vertex.turn ? turn : []),
  );
}

function drawLine(vertices: Vertex[], { from, to, points, variables, isLink }: Arrow): SVGElement {
  const bends = points.slice(1, -1).map((point, k) => {
    const next = points[k + 2];
    const end = k + 3 === points.length ? next : { x: (point.x + next.x) / 2, y: (point.y + next.y) / 2 };
    return `Q${point.x} ${point.y} ${end.x} ${end.y}`;
  });
  const look = { fill: "none", stroke: MUTED, "stroke-width": 1.2, "stroke-dasharray": isLink ? "none" : "6 4" };
  const title = shape("title", {}, `${vertices[from].path} → ${vertices[to].path}: ${variables.join(", ")}`);
  const d = `M${points[0].x} ${points[0].y}${bends.join("")}`;
  return shape("path", { class: "edge", d, "marker-end": "url(#head)", ...look }, title);
}

function drawLabel({ x, y, lines, variables }: Arrow): SVGElement {
  const halo = { stroke: "white", "stroke-width": 6, "stroke-linejoin": "round", "paint-order": "stroke" };
  const words = lines.map((line, k) => text(line, x, y + (k - (lines.length - 1) / 2) * LINE_HEIGHT));
  return shape("g", halo, shape("title", {}, variables.join(", ")), ...words);
}

export class Diagram {
  private readonly trail = make("nav");
  private readonly area = make("div", { className: "sheet", tabIndex: 0, role: "group", ariaLabel: "Diagram" });
  private readonly key = make("p");
  private readonly order = make("ol");
  readonly element = make("section", { id: "diagram", hidden: true });
  private scene?: SceneData;
  private picture?: { svg: SVGElement; width: number; height: number };
  /** The path of the module whose parts are shown. */
  private open?: string;
  private scale = 1;

  constructor() {
    const [larger, smaller] = [1.3, 1 / 1.3].map((factor) => () => this.zoom(this.scale * factor));
    const tools = [button("Zoom in", larger, "+"), button("Zoom out", smaller, "−"), button("Fit", () => this.fit(0))];
    const bar = make(
      "div",
      { className: "bar" },
      this.trail,
      ...tools,
      button("Save SVG", () => this.save()),
    );
    const aside = make("aside", { tabIndex: 0 }, make("h2", {}, "Run order"), this.order);
    this.element.append(make("div", {}, bar, this.area, this.key), aside);
    onKeys({ "+": larger, "-": smaller }, this.area);
    onWheel(this.area, (factor, event) => this.zoomAt(factor, event));
    this.area.onpointermove = ({ buttons, movementX, movementY, pointerType }) =>
      buttons && pointerType === "mouse" && this.area.scrollBy(-movementX, -movementY);
  }

  show(scene: SceneData): void {
    const hidden = scene.vertexCount - scene.vertices.length;
    const first = !this.scene;
    this.scene = scene;
    this.key.textContent = KEY + (hidden ? ` ${hidden} more modules are not shown.` : "");
    this.order.replaceChildren(...scene.order.map((work) => make("li", {}, work)));
    this.draw(scene);
    if (first) this.fit();
  }

  private enter(path?: string): void {
    this.open = path;
    if (this.scene) this.draw(this.scene);
    this.fit();
    this.area.focus();
  }

  private draw(scene: SceneData): void {
    const { vertices } = scene;
    const level = vertices.findIndex(({ path }) => path === this.open);
    const { width, height, boxes, arrows } = arrange(scene, level);
    const head = { id: "head", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 7, markerHeight: 7, orient: "auto" };
    const look = { fill: INK, "font-family": "system-ui, sans-serif", "font-size": 12, "text-anchor": "middle" };
    const [lines, labels] = [arrows.map((arrow) => drawLine(vertices, arrow)), arrows.map(drawLabel)];
    const single = (index?: number) =>
      arrows.forEach(({ from, to }, k) => {
        const faded = index !== undefined && from !== index && to !== index;
        for (const part of [lines[k], labels[k]]) part.classList.toggle("faded", faded);
      });
    const modules = boxes.map((box) => {
      const [onpointerenter, onpointerleave] = [() => single(box.index), () => single()];
      return Object.assign(this.drawModule(vertices, box, level), { onpointerenter, onpointerleave });
    });
    const svg = shape(
      "svg",
      { viewBox: `0 0 ${width} ${height}`, width, height, ...look },
      shape("rect", { width, height, fill: "white" }),
      shape("marker", head, shape("path", { d: "M0 0L8 4L0 8z" })),
      ...lines,
      ...labels,
      ...modules,
    );
    this.picture = { svg, width, height };
    this.area.replaceChildren(svg);
    this.zoom(this.scale);
    const paths = lineage(vertices, level).map((index) => vertices[index].path);
    const back = [undefined, ...paths.slice(0, -1)].map((path) =>
      button(path ?? "Whole model", () => this.enter(path)),
    );
    this.trail.replaceChildren(...(paths.length ? [...back.flatMap((each) => [each, " › "]), this.open ?? ""] : []));
  }

  private drawModule(vertices: Vertex[], box: Box, level: number): SVGElement {
    const { path } = vertices[box.index];
    const drawn = drawBox(vertices[box.index], box);
    if (box.index === level || !vertices.some(({ parent }) => parent === box.index)) return drawn;
    drawn.append(text("+", box.width / 2 - 11, 11 - box.height / 2, { "font-size": 15 }));
    Object.assign(drawn, { role: "button", tabIndex: 0, ariaLabel: `Open ${path}`, onclick: () => this.enter(path) });
    onKeys({ Enter: () => this.enter(path), " ": () => this.enter(path) }, drawn);
    return drawn;
  }

  private zoom(scale: number): void {
    this.scale = clamp(scale, 0.05, 5);
    if (this.picture) this.picture.svg.style.width = `${this.picture.width * this.scale}px`;
  }

  /** Unless asked to, it does not shrink the text past reading. */
  private fit(least = 0.7): void {
    const { clientWidth, clientHeight } = this.area;
    if (!this.picture) return;
    this.zoom(clamp(Math.min(clientWidth / this.picture.width, clientHeight / this.picture.height) * 0.98, least, 1.2));
  }

  /** Keeps what is under the pointer where it is. */
  private zoomAt(factor: number, event: WheelEvent): void {
    const before = this.picture?.svg.getBoundingClientRect();
    this.zoom(this.scale * factor);
    const after = this.picture?.svg.getBoundingClientRect();
    if (!before || !after) return;
    const moved = (side: "x" | "y") =>
      after[side] + ((event[side] - before[side]) * after.width) / before.width - event[side];
    this.area.scrollBy(moved("x"), moved("y"));
  }

  private save(): void {
    const copy = this.picture?.svg.cloneNode(true) as SVGElement;
    copy.removeAttribute("style");
    const file = new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" });
    download(file, `${this.open ?? modelName()}.svg`);
  }
}
