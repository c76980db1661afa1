// Finding what is under the pointer, and how to drag it.
import type { Camera } from "./camera";
import { clamp, type Vector } from "./numbers";
import { LEAST_BOX } from "./shapes";
import { nameOf, type Mark, type Thing, type World } from "./world";

export interface Hit extends Thing {
  mark: Mark;
}

/** The variables that a drag writes, and the position at its start. */
export interface Grip {
  path: string;
  velocity?: string;
  /** It has no mass, and stays where it is put. */
  fixed: boolean;
  from: Vector;
}

/** In pixels: how far the pointer may miss a body. */
const REACH = 16;

function nearest(marks: Mark[], distance: (mark: Mark, row: number) => number, reach: number): Hit | undefined {
  let hit: Hit | undefined;
  for (const mark of marks)
    for (let row = 0; row < mark.kind.rows; row++) {
      const away = distance(mark, row);
      if (away < reach) [reach, hit] = [away, { mark, kind: mark.kind, row }];
    }
  return hit;
}

function toCentre(world: World, camera: Camera, x: number, y: number, { at }: Mark, row: number): number {
  const spot = camera.project(world.vector(at, row));
  return Math.hypot(spot[0] - x, spot[1] - y);
}

const isEnlarged = (world: World, camera: Camera, mark: Mark, row: number): boolean =>
  mark.figure === "solid" && camera.dimensions === 3 && world.radius(mark, row) * camera.scale < LEAST_BOX;

/** In pixels, as it is drawn. */
const radiusOf = (world: World, camera: Camera, mark: Mark, row: number): number =>
  isEnlarged(world, camera, mark, row) ? LEAST_BOX : world.radius(mark, row) * camera.scale;

/** An enlarged box hides all that is on it. Then comes a body's centre, then a line, and then a shape. */
export function pick(world: World, camera: Camera, x: number, y: number): Hit | undefined {
  const away = (mark: Mark, row: number) => toCentre(world, camera, x, y, mark, row);
  const toLine = ({ at, to = at }: Mark, row: number) => {
    const [a, b] = [camera.project(world.vector(at, row)), camera.project(world.vector(to, row))];
    const [dx, dy] = [b[0] - a[0], b[1] - a[1]];
    const share = clamp(((x - a[0]) * dx + (y - a[1]) * dy) / (dx * dx + dy * dy), 0, 1);
    return Math.hypot(a[0] + share * dx - x, a[1] + share * dy - y);
  };
  const flat = camera.dimensions === 1;
  const toBox = (mark: Mark, row: number) => (isEnlarged(world, camera, mark, row) ? away(mark, row) : Infinity);
  const body = nearest(world.bodies, toBox, LEAST_BOX + 6) ?? nearest(world.bodies, away, flat ? 32 : 10);
  const line = nearest(world.lines, toLine, flat ? 26 : 7);
  const shape = () =>
    nearest(world.bodies, (mark, row) => away(mark, row) / (radiusOf(world, camera, mark, row) + REACH), 1);
  return body ?? (line?.mark.figure === "rod" ? (shape() ?? line) : (line ?? shape()));
}

/** A spot whose position is computed is dragged by what its rod comes from. */
function carrierOf(world: World, mark: Mark): Mark | undefined {
  const carrier = mark.at.column.writable ? mark : world.marked("rod").find(({ kind }) => kind === mark.kind);
  return carrier?.at.column.writable ? carrier : undefined;
}

/** Lines cannot be dragged, so they do not stand between the pointer and a body near it. */
export function gripAt(world: World, camera: Camera, x: number, y: number): Grip | undefined {
  const toEdge = (mark: Mark, row: number) => {
    const away = toCentre(world, camera, x, y, mark, row);
    return Math.max(away - radiusOf(world, camera, mark, row), 0) + away / 1000;
  };
  const hit = nearest(
    world.bodies.filter((mark) => carrierOf(world, mark)),
    toEdge,
    REACH + (camera.dimensions === 1 ? 28 : 8),
  );
  const carrier = hit && carrierOf(world, hit.mark);
  if (!hit || !carrier) return undefined;
  const thing = world.owner(carrier, carrier.at, hit.row);
  const own = world.bodies.find(({ kind }) => kind === thing.kind);
  const { name, rate } = carrier.at.column;
  return {
    path: `${nameOf(thing)}.${name}`,
    velocity: rate ? `${nameOf(thing)}.${rate}` : undefined,
    fixed: !!own && world.isFixed(own, thing.row),
    from: world.vector(carrier.at, hit.row),
  };
}
