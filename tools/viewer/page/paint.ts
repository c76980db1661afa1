// Paints one picture: the backdrop, trails, things, arrows and legends.
import { paintBackdrop } from "./backdrop";
import { arrow, disc, stroke } from "./figures";
import { along, format, norm, spread } from "./numbers";
import { ARROWS, CHOSEN, FONT, INK, SERIES, SHADE_STYLES } from "./palette";
import type { Picture } from "./picture";
import { paintRaster } from "./raster";
import { paintShapes } from "./shapes";
import { rowsOf } from "./world";

const MOST_SHAPES = 4000;
const MOST_ARROWS = 400;

function paintTrails({ pen, world, camera, summary }: Picture): void {
  [...summary.trails.values()].forEach((trail, k) => {
    const spots = trail.filter(([time]) => time <= world.time).map(([, point]) => camera.project(point));
    stroke(pen, spots, `${SERIES[k % SERIES.length]}b0`, summary.trails.size > 3 ? 1.2 : 1.8);
  });
}

/** In pixels, for a vector as long as its limit. */
const arrowLength = ({ world }: Picture): number => (rowsOf(world.bodies) > 30 ? 36 : 80);

function paintArrows(picture: Picture, figure: string): void {
  const { pen, world, camera, summary } = picture;
  const limit = summary.limit(figure);
  for (const { kind, at, to = at } of world.marked(figure))
    for (const row of spread(kind.rows, MOST_ARROWS)) {
      const [from, vector] = [world.vector(at, row), world.vector(to, row)];
      const factor = arrowLength(picture) / camera.scale / Math.max(limit, norm(vector) / 20);
      arrow(pen, camera.project(from), camera.project(along(from, vector, factor)), ARROWS[figure]);
    }
}

function paintChosen({ pen, world, camera, chosen }: Picture): void {
  const mark = [...world.bodies, ...world.lines].find(({ kind }) => kind === chosen?.kind);
  if (!chosen || !mark) return;
  const [from, to] = [mark.at, mark.to ?? mark.at].map((end) => camera.project(world.vector(end, chosen.row)));
  const radius = Math.max(world.radius(mark, chosen.row) * camera.scale + 3, camera.dimensions === 1 ? 40 : 12);
  if (mark.to) stroke(pen, [from, to], `${CHOSEN}40`, 14);
  else disc(pen, from, radius, undefined, CHOSEN);
}

function paintLegends(picture: Picture): void {
  const { pen, world, camera, summary, shown } = picture;
  const [right, width] = [camera.width - 16, 130];
  const write = (text: string, x: number, y: number, align: CanvasTextAlign) => {
    Object.assign(pen, { textAlign: align, fillStyle: INK, strokeStyle: "white", lineWidth: 4 });
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
  };
  write(`t = ${format(world.time, 5)} s`, 64, 16, "left");
  let y = 16;
  const units = new Map(
    world.marks.flatMap(({ colour }) => (colour ? [[colour.column.name, colour.column.unit]] : [])),
  );
  for (const [name, unit] of units) {
    const limit = summary.limit(`colour ${name}`);
    const bar = pen.createLinearGradient(right - width, 0, right, 0);
    SHADE_STYLES.forEach((style, k) => bar.addColorStop(k / (SHADE_STYLES.length - 1), style));
    pen.fillStyle = bar;
    pen.fillRect(right - width, y - 4, width, 9);
    write(unit && unit !== "1" ? `${name} (${unit})` : name, right - width - 8, y, "right");
    write(format(-limit), right - width, y + 16, "left");
    write("0", right - width / 2, y + 16, "center");
    write(format(limit), right, y + 16, "right");
    y += 40;
  }
  for (const figure of Object.keys(ARROWS)) {
    const unit = world.marked(figure)[0]?.to?.column.unit;
    if (!shown.has(figure) || unit === undefined) continue;
    arrow(pen, [right - arrowLength(picture), y], [right, y], ARROWS[figure]);
    write(`${figure} ${format(summary.limit(figure))} ${unit}`, right - arrowLength(picture) - 8, y, "right");
    y += 22;
  }
}

export function paint(picture: Picture): void {
  const { pen, world, camera, shown } = picture;
  pen.resetTransform();
  pen.fillStyle = "white";
  pen.fillRect(0, 0, pen.canvas.width, pen.canvas.height);
  pen.scale(pen.canvas.width / camera.width, pen.canvas.width / camera.width);
  Object.assign(pen, { font: FONT, textBaseline: "middle", lineJoin: "round", lineCap: "round" });
  paintBackdrop(picture);
  if (shown.has("trails")) paintTrails(picture);
  (rowsOf(world.lines) + rowsOf(world.bodies) > MOST_SHAPES ? paintRaster : paintShapes)(picture);
  for (const figure of Object.keys(ARROWS)) if (shown.has(figure)) paintArrows(picture, figure);
  paintChosen(picture);
  paintLegends(picture);
}
