// What the frames so far say about how to draw: extents, scales for colours and arrows, and trails.
import { along, norm, quantile, roundUp, spread, type Vector } from "./numbers";
import { rowsOf, type Mark, type World } from "./world";

const MOST_TRAILS = 48;
const MOST_SAMPLES = 4000;

export class Box {
  low: Vector = [Infinity, Infinity, Infinity];
  high: Vector = [-Infinity, -Infinity, -Infinity];

  include(point: Vector, radius = 0, dimensions = 3): void {
    if (!Number.isFinite(point[0] + point[1] + point[2] + radius)) return;
    for (let axis = 0; axis < 3; axis++) {
      const reach = axis < dimensions ? radius : 0;
      this.low[axis] = Math.min(this.low[axis], point[axis] - reach);
      this.high[axis] = Math.max(this.high[axis], point[axis] + reach);
    }
  }

  get empty(): boolean {
    return this.low[0] > this.high[0];
  }

  get sides(): Vector {
    return this.empty ? [0, 0, 0] : along(this.high, this.low, -1);
  }

  get centre(): Vector {
    return this.empty ? [0, 0, 0] : along(this.low, this.sides, 0.5);
  }
}

/** Of the things at the present time, from a sample of each mark. */
export function extentOf(world: World): Box {
  const box = new Box();
  for (const mark of [...world.bodies, ...world.lines])
    for (const row of spread(mark.kind.rows, 500)) {
      box.include(world.vector(mark.at, row), world.radius(mark, row), world.scene.dimensions);
      if (mark.to) box.include(world.vector(mark.to, row));
    }
  return box;
}

export class Summary {
  /** Everywhere that things have been, and the largest that they have been at one time. */
  readonly range = new Box();
  size: Vector = [0, 0, 0];
  /** By kind and row: the time and position of each sample. */
  readonly trails = new Map<string, [number, Vector][]>();
  private readonly peaks = new Map<string, number[]>();
  private readonly limits = new Map<string, number>();

  add(world: World): void {
    const box = extentOf(world);
    this.range.include(box.low);
    this.range.include(box.high);
    this.size = this.size.map((side, axis) => Math.max(side, box.sides[axis])) as Vector;
    for (const mark of world.marks) {
      const arrow = mark.figure === "velocity" || mark.figure === "force";
      const operand = arrow ? mark.to : mark.colour;
      if (!operand) continue;
      const sizes = spread(mark.kind.rows, 300).map((row) => norm(world.vector(operand, row)));
      this.notePeak(arrow ? mark.figure : `colour ${operand.column.name}`, quantile(sizes, 0.98));
    }
    const movers = world.bodies.filter((mark) => mark.mass);
    for (const mark of movers) this.extendTrails(world, mark, (MOST_TRAILS * mark.kind.rows) / rowsOf(movers));
  }

  private notePeak(key: string, peak: number): void {
    const peaks = this.peaks.get(key) ?? [];
    peaks.push(peak);
    this.peaks.set(key, thinned(peaks));
    this.limits.delete(key);
  }

  private extendTrails(world: World, mark: Mark, most: number): void {
    for (const row of spread(mark.kind.rows, Math.ceil(most))) {
      if (world.isFixed(mark, row)) continue;
      const key = `${mark.kind.index} ${row}`;
      const trail = this.trails.get(key) ?? [];
      trail.push([world.time, world.vector(mark.at, row)]);
      this.trails.set(key, thinned(trail));
    }
  }

  /** A round size for a scale to end at. A brief spike does not set it. */
  limit(key: string): number {
    const limit = this.limits.get(key) ?? roundUp(quantile(this.peaks.get(key) ?? [], 0.92) || 1e-3);
    this.limits.set(key, limit);
    return limit;
  }
}

function thinned<Item>(samples: Item[]): Item[] {
  return samples.length > MOST_SAMPLES ? samples.filter((_, k) => k % 2 === 0) : samples;
}
