// Paints a scene of modest size with outlined figures, from the back to the front.
import type { Spot } from "./camera";
import * as figures from "./figures";
import { along, clamp, cross, dot, quantile, spread, type Vector } from "./numbers";
import { BODY, INK, MUTED, SHADE_STYLES, SHAPE } from "./palette";
import { shading, type Picture } from "./picture";
import { extentOf } from "./summary";
import { rowsOf, type Mark } from "./world";

type Item = [depth: number, paint: () => void];

/** In pixels. A box too small to see is enlarged to this half-length, since its attitude is worth showing. */
export const LEAST_BOX = 26;

/** Sizes in pixels, which shrink as the scene gets crowded. */
interface Style {
  dot: number;
  girth: number;
  width: number;
  /** Whether there is room for coils and dashpots. */
  ornate: boolean;
  manyFixed: boolean;
  middle: Spot;
}

function chooseStyle({ world, camera }: Picture): Style {
  const lengths = world.lines.flatMap(({ kind, at, to = at }) =>
    spread(kind.rows, 50).map((row) => Math.hypot(...along(world.vector(at, row), world.vector(to, row), -1))),
  );
  const [lines, bodies] = [rowsOf(world.lines), rowsOf(world.bodies)];
  const length = lines > 3 ? quantile(lengths, 0.5) * camera.scale : 200;
  const largest = camera.dimensions === 1 ? 26 : 7;
  const fixed = world.bodies.flatMap((mark) =>
    spread(mark.kind.rows, Infinity).filter((row) => world.isFixed(mark, row)),
  );
  return {
    dot: clamp(Math.min(length / 7, lines ? largest : (9 * largest) / Math.sqrt(bodies)), 1, largest),
    girth: clamp(length / 12, 4, camera.dimensions === 1 ? 10 : 7),
    width: clamp(length / 12, 1, lines > 100 ? 1.8 : 3),
    ornate: lines <= (camera.dimensions === 1 ? 16 : 8),
    manyFixed: fixed.length > 6,
    middle: camera.project(extentOf(world).centre),
  };
}

/** Lines that join the same two things lie side by side. Returns each one's lane, in widths of a lane. */
function findLanes(lines: Mark[]): (mark: Mark, row: number) => number {
  const pairs = new Map<string, [Mark, number][]>();
  const keyOf = ({ at, to = at }: Mark, row: number) => [at.places[row], to.places[row]].sort().join();
  for (const mark of lines)
    for (let row = 0; row < mark.kind.rows; row++)
      pairs.set(keyOf(mark, row), [...(pairs.get(keyOf(mark, row)) ?? []), [mark, row]]);
  return (mark, row) => {
    const together = pairs.get(keyOf(mark, row)) ?? [];
    const lane = together.findIndex((each) => each[0] === mark && each[1] === row) - (together.length - 1) / 2;
    return mark.to && mark.to.places[row] < mark.at.places[row] ? -lane : lane;
  };
}

function lineItems(picture: Picture, style: Style): Item[] {
  const { pen, world, camera } = picture;
  const laneOf = style.ornate ? findLanes(world.lines) : () => 0;
  return world.lines.flatMap((mark) => {
    const shade = shading(picture, mark);
    return Array.from({ length: mark.kind.rows }, (_, row): Item => {
      const isMuscle = mark.figure === "spindle" && (!mark.size || world.number(mark.size, row) !== 0);
      const hasRoom = mark.figure === "spindle" ? isMuscle && style.width > 1.5 : style.ornate;
      const figure = hasRoom ? figures.LINE_FIGURES[mark.figure] : undefined;
      const [from, to] = [mark.at, mark.to ?? mark.at].map((end) => camera.project(world.vector(end, row)));
      const colour = shade ? SHADE_STYLES[shade(row)] : mark.figure === "rod" ? INK : MUTED;
      const paint = () => {
        if (!figure) return figures.stroke(pen, [from, to], colour, shade ? style.width : Math.min(style.width, 1.5));
        const lane = laneOf(mark, row) * 3 * style.girth;
        figures.between(pen, from, to, lane, (length) => figure(pen, length, colour, style.girth, style.dot));
      };
      return [(from[2] + to[2]) / 2 + (isMuscle ? 0.5 : 0), paint];
    });
  });
}

function paintBox({ pen, world, camera }: Picture, mark: Mark, row: number): void {
  const [w, x, y, z] = [0, 1, 2, 3].map((axis) => (mark.turn ? world.number(mark.turn, row, axis) : Number(!axis)));
  const turned = (a: Vector) => {
    const across = cross([x, y, z], a);
    return along(a, along(cross([x, y, z], across), across, w), 2 / (w * w + x * x + y * y + z * z));
  };
  const axes = [turned([1, 0, 0]), turned([0, 1, 0]), turned([0, 0, 1])];
  const sides = world.halfSides(mark, row);
  const longest = Math.max(...sides);
  const halves = sides.map((side) =>
    Math.max(side * Math.max(1, LEAST_BOX / (longest * camera.scale)), 3.5 / camera.scale),
  );
  const centre = world.vector(mark.at, row);
  axes.forEach((axis, k) => {
    const facing = dot(axis, camera.toward);
    const middle = along(centre, axis, Math.sign(facing) * halves[k]);
    const [u, v] = [(k + 1) % 3, (k + 2) % 3];
    const corners = [
      [1, 1],
      [1, -1],
      [-1, -1],
      [-1, 1],
      [1, 1],
    ].map(([a, b]) => camera.project(along(along(middle, axes[u], a * halves[u]), axes[v], b * halves[v])));
    figures.trace(pen, corners);
    figures.outline(pen, `hsl(42 87% ${48 + 28 * Math.abs(facing)}% / 0.9)`);
  });
}

function paintBody(picture: Picture, style: Style, mark: Mark, row: number, at: Spot, fill: string | undefined): void {
  const { pen, world, camera } = picture;
  const radius = world.radius(mark, row) * camera.scale;
  if (mark.figure === "solid" && camera.dimensions === 3 && radius > 0) return paintBox(picture, mark, row);
  const fixed = world.isFixed(mark, row);
  if (radius > 1.5 && (radius > style.dot || !world.lines.length || camera.dimensions === 1))
    figures.disc(pen, at, radius, fill ?? (fixed ? "#cbd2d9" : radius > 14 ? `${SHAPE}d0` : BODY));
  else if (fixed && style.manyFixed) figures.block(pen, at, Math.min(style.dot + 0.5, 4), INK);
  else if (fixed) {
    const level = camera.dimensions === 1 && camera.right[0] !== 0;
    const away = level ? [at[0] <= style.middle[0] ? -1 : 1, 0] : [0, at[1] < style.middle[1] + 1 ? -1 : 1];
    const size = camera.dimensions === 1 ? Math.max(style.dot, 12) : 7;
    figures.support(pen, at, [at[0] + away[0], at[1] + away[1]], size, camera.dimensions === 1);
  } else if (camera.dimensions === 1) figures.block(pen, at, style.dot, fill ?? BODY);
  else if (style.dot < 4.5 && rowsOf(world.lines) > 200)
    return; // dots would hide a fine mesh
  else figures.disc(pen, at, mark.mass ? style.dot : style.dot / 2, fill ?? (mark.mass ? BODY : INK));
  if (mark.turn?.column.width === 1 && !fixed) figures.centreOfMass(pen, at, style.dot, world.number(mark.turn, row));
}

function bodyItems(picture: Picture, style: Style): Item[] {
  const { world, camera } = picture;
  return world.bodies.flatMap((mark) => {
    const shade = shading(picture, mark);
    return Array.from({ length: mark.kind.rows }, (_, row): Item => {
      const at = camera.project(world.vector(mark.at, row));
      // Dots cover the ends of their lines, and lines cover flat shapes.
      const isShape = camera.dimensions === 2 && world.radius(mark, row) * camera.scale > 14;
      const depth = at[2] + (isShape ? -1 : 7 * style.dot);
      return [depth, () => paintBody(picture, style, mark, row, at, shade && SHADE_STYLES[shade(row)])];
    });
  });
}

export function paintShapes(picture: Picture): void {
  const style = chooseStyle(picture);
  const items = [...lineItems(picture, style), ...bodyItems(picture, style)].filter(([depth]) =>
    Number.isFinite(depth),
  );
  for (const [, paint] of items.sort((a, b) => a[0] - b[0])) paint();
}
