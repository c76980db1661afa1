// All that one painting needs.
import type { Camera } from "./camera";
import type { Pen } from "./figures";
import { shadeOf } from "./palette";
import type { Summary } from "./summary";
import type { Mark, Thing, World } from "./world";

export interface Picture {
  pen: Pen;
  world: World;
  camera: Camera;
  summary: Summary;
  /** The layers that are on: "trails", "velocity", "force". */
  shown: Set<string>;
  chosen?: Thing;
}

/** A function from a mark's row to its shade, unless the mark has no colour. */
export function shading({ world, summary }: Picture, { colour }: Mark): ((row: number) => number) | undefined {
  if (!colour) return undefined;
  const limit = summary.limit(`colour ${colour.column.name}`);
  return (row) => shadeOf(world.number(colour, row) / limit);
}
