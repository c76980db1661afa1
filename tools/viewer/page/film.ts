// The frames of a replay, which it puts into a world.
import { search } from "./numbers";
import { decode } from "./unpack";
import type { World } from "./world";

export class Film {
  private readonly frames: ArrayBuffer;
  readonly times: number[];
  /** The numbers of two frames in a row, to blend. */
  private pair?: { index: number; before: Float64Array; after: Float64Array };

  constructor(
    private readonly world: World,
    frames: string,
  ) {
    const size = world.scene.frameSize;
    this.frames = decode(frames);
    this.times = Array.from(
      { length: this.frames.byteLength / size },
      (_, index) => new Float64Array(this.frames, index * size, 1)[0],
    );
  }

  load(index: number): void {
    this.world.load(this.frames, index * this.world.scene.frameSize);
  }

  /** Puts the world at a time from the first frame's on, and returns the index of the frame at or before it. */
  blend(time: number): number {
    const { times, world } = this;
    const index = search(times, time);
    if (time === times[index] || index === times.length - 1) {
      this.load(index);
      return index;
    }
    const copy = (frame: number) => (this.load(frame), world.values.slice());
    if (this.pair?.index !== index) this.pair = { index, before: copy(index), after: copy(index + 1) };
    const { before, after } = this.pair;
    const share = (time - times[index]) / (times[index + 1] - times[index]);
    // No frame brings a constant back, so one that is infinite must not pass through the sum.
    for (let k = 0; k < before.length; k++)
      world.values[k] = before[k] === after[k] ? before[k] : before[k] + share * (after[k] - before[k]);
    return index;
  }
}
