// What lies behind the things: the grid with its numbers, floors and rails.
import { arrow, between, hatched, outline, stroke, trace } from "./figures";
import { along, cross, dot, format, norm, roundUp, spread, type Vector } from "./numbers";
import { FAINT, MUTED } from "./palette";
import type { Picture } from "./picture";
import { rowsOf, type World } from "./world";

const FLOOR = "#efebe2";
const UNITS: Vector[] = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];

export function floorsOf(world: World): number[] {
  const heights = world
    .marked("floor")
    .flatMap(({ kind, at }) => spread(kind.rows, 32).map((row) => world.number(at, row)));
  return [...new Set(heights)].sort((a, b) => b - a);
}

function ticks(low: number, high: number, step: number): number[] {
  const first = Math.ceil(low / step - 1e-9);
  return Array.from(
    { length: Math.min(Math.floor(high / step + 1e-9) - first + 1, 100) },
    (_, k) => (first + k) * step,
  );
}

function label({ pen }: Picture, text: string, x: number, y: number, align: CanvasTextAlign): void {
  pen.fillStyle = MUTED;
  pen.textAlign = align;
  pen.fillText(text, x, y);
}

function paintFlatGrid(picture: Picture): void {
  const { pen, camera } = picture;
  const { width, height } = camera;
  const step = roundUp(60 / camera.scale);
  for (let axis = 0; axis < camera.dimensions; axis++) {
    const level = camera.right[axis] !== 0;
    const reach = (level ? width : height) / 2 / camera.scale;
    for (const tick of ticks(camera.centre[axis] - reach, camera.centre[axis] + reach, step)) {
      const [x, y] = camera.project(along([0, 0, 0], UNITS[axis], tick));
      stroke(
        pen,
        level
          ? [
              [x, 0],
              [x, height - 24],
            ]
          : [
              [0, y],
              [width, y],
            ],
        "#1f293314",
      );
      if (level && x > 50 && x < width - 70) label(picture, format(tick, 10), x, height - 12, "center");
      if (!level && y > 40 && y < height - 30) label(picture, format(tick, 10), 8, y - 8, "left");
    }
    if (level) label(picture, `${"xy"[axis]} (m)`, width - 8, height - 12, "right");
    else label(picture, `${"xy"[axis]} (m)`, 8, 16, "left");
  }
}

function paintFlatFloor({ pen, camera }: Picture, height: number): void {
  const at = camera.project(camera.dimensions === 1 ? [height, 0, 0] : [0, height, 0]);
  const sideways = camera.dimensions === 1 && camera.right[0] !== 0;
  // The hatching moves with the floor, so that a camera that follows shows the motion.
  const origin = sideways ? [at[0], -10] : [(at[0] % 10) - 10, at[1]];
  const length = camera.width + camera.height;
  between(pen, origin, sideways ? [origin[0], 0] : [origin[0] + 1, origin[1]], 0, () => {
    pen.fillStyle = FLOOR;
    pen.fillRect(0, 0, length, length);
    hatched(pen, 0, length, 10);
  });
}

/** Straight down, which shows how high things are. */
function paintShadows({ pen, world, camera, summary, shown }: Picture, z: number): void {
  const below = ([x, y]: Vector) => camera.project([x, y, z]);
  const trails = shown.has("trails") ? [...summary.trails.values()] : [];
  const paths = trails.map((trail) => trail.filter(([time]) => time <= world.time).map(([, point]) => point));
  for (const { kind, at, to = at } of rowsOf(world.lines) <= 2000 ? world.lines : [])
    for (let row = 0; row < kind.rows; row++) paths.push([world.vector(at, row), world.vector(to, row)]);
  for (const path of paths) stroke(pen, path.map(below), "#1f293316", 2);
}

/** A grid under the motion, and a numbered height beside it. */
function paintPlane(picture: Picture, floor: number | undefined): void {
  const { pen, camera, summary } = picture;
  if (summary.range.empty) return;
  const step = roundUp(50 / camera.scale);
  const reach = Math.max(camera.width, camera.height) / camera.scale;
  const margins = summary.range.sides.map((side, k) =>
    Math.max(30 / camera.scale, k < 2 ? 90 / camera.scale - side / 2 : 0),
  );
  const low = summary.range.low.map((x, k) => Math.max(x, camera.centre[k] - reach) - margins[k]);
  const high = summary.range.high.map((x, k) => Math.min(x, camera.centre[k] + reach) + margins[k]);
  const z = floor ?? summary.range.low[2];
  const at = (x: number, y: number, height = z) => camera.project([x, y, height]);
  const corners = [
    [low[0], low[1]],
    [high[0], low[1]],
    [high[0], high[1]],
    [low[0], high[1]],
  ];
  trace(
    pen,
    [...corners, corners[0]].map(([x, y]) => at(x, y)),
  );
  outline(pen, floor === undefined ? "#f8f9fb" : FLOOR, "#cbd2d9");
  for (const x of ticks(low[0], high[0], step)) stroke(pen, [at(x, low[1]), at(x, high[1])], "#1f293318");
  for (const y of ticks(low[1], high[1], step)) stroke(pen, [at(low[0], y), at(high[0], y)], "#1f293318");

  const [x, y] = corners.sort((a, b) => at(a[0], a[1])[0] - at(b[0], b[1])[0])[0];
  const heights = camera.up[2] > 0.5 ? ticks(Math.max(z - step / 100, low[2]), high[2], step) : [];
  stroke(
    pen,
    [z, ...heights].map((height) => at(x, y, height)),
    "#9aa5b1",
  );
  for (const height of heights) {
    const spot = at(x, y, height);
    stroke(pen, [spot, [spot[0] - 4, spot[1]]], "#9aa5b1");
    label(picture, `${format(height, 10)} m`, spot[0] - 8, spot[1], "right");
  }
  paintShadows(picture, z);
  paintAxes(picture, step);
}

function paintAxes(picture: Picture, step: number): void {
  const { pen, camera } = picture;
  UNITS.forEach((_, axis) => {
    const tip = (length: number) => [44 + length * camera.right[axis], camera.height - 52 - length * camera.up[axis]];
    arrow(pen, tip(0), tip(26), MUTED);
    label(picture, "xyz"[axis], tip(35)[0], tip(35)[1], "center");
  });
  label(picture, `grid ${format(step)} m`, 12, camera.height - 14, "left");
}

function paintRails({ pen, world, camera }: Picture): void {
  for (const { kind, at, to = at } of world.marked("rail"))
    for (const row of spread(kind.rows, 200)) {
      const direction = world.vector(to, row);
      const reach = (camera.width + camera.height) / camera.scale / norm(direction);
      const ends = [-reach, reach].map((factor) => camera.project(along(world.vector(at, row), direction, factor)));
      if (Number.isFinite(reach)) stroke(pen, ends, FAINT, 4);
    }
}

/** A wall is a line in the plane, and in space a square beside the motion. */
function paintWall({ pen, camera, summary }: Picture, normal: Vector, height: number): void {
  const up = along([0, 0, 0], normal, 1 / norm(normal));
  const middle = camera.dimensions === 3 ? summary.range.centre : camera.centre;
  const foot = along(middle, up, height / norm(normal) - dot(middle, up));
  if (camera.dimensions < 3) {
    const [from, beyond] = [foot, along(foot, up, -1 / camera.scale)].map((point) => camera.project(point));
    const length = camera.width + camera.height;
    between(pen, from, [from[0] + beyond[1] - from[1], from[1] - beyond[0] + from[0]], 0, () => {
      pen.fillStyle = FLOOR;
      pen.fillRect(-length, 0, 2 * length, length);
      hatched(pen, -length, length, 10);
    });
    return;
  }
  const level = cross(up, UNITS[Math.abs(up[2]) < 0.999 ? 2 : 1]);
  const reach = (norm(summary.range.sides) / 2 + 30 / camera.scale) / norm(level);
  const corner = (a: number, b: number) => along(along(foot, level, a * reach), cross(up, level), b * reach);
  trace(
    pen,
    [corner(-1, -1), corner(1, -1), corner(1, 1), corner(-1, 1), corner(-1, -1)].map((point) => camera.project(point)),
  );
  outline(pen, `${FLOOR}80`, "#cbd2d9");
}

function paintWalls(picture: Picture): void {
  const { world } = picture;
  const walls = new Map<string, [Vector, number]>();
  for (const { kind, at, to = at } of world.marked("wall"))
    for (const row of spread(kind.rows, 256)) {
      const wall: [Vector, number] = [world.vector(to, row), world.number(at, row)];
      walls.set(String(wall), wall);
    }
  for (const [normal, height] of walls.values()) paintWall(picture, normal, height);
}

export function paintBackdrop(picture: Picture): void {
  const floors = floorsOf(picture.world);
  if (picture.camera.dimensions === 3) {
    for (const floor of floors.length ? floors.reverse() : [undefined]) paintPlane(picture, floor);
    paintWalls(picture);
  } else {
    for (const height of floors) paintFlatFloor(picture, height);
    paintWalls(picture);
    paintFlatGrid(picture);
  }
  paintRails(picture);
}
