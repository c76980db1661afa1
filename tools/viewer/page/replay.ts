// Plays the frames that a file holds.
import type { FileData, SceneData } from "./data";
import { button, make, onKeys } from "./dom";
import { Film } from "./film";
import { clamp, format, roundUp, search } from "./numbers";
import { Shell } from "./shell";
import { FRAME_RATE } from "./video";
import { World } from "./world";

class Player {
  private readonly world: World;
  private readonly film: Film;
  readonly times: number[];
  private readonly slider = make("input", { type: "range", ariaLabel: "Time" });
  private readonly toggle = button("Play", () => this.setPlaying(!this.playing), "Space");
  private readonly speed = make("select", { ariaLabel: "Speed" });
  private playing = false;
  private request = 0;
  private time = 0;

  constructor(
    private readonly shell: Shell,
    scene: SceneData,
    frames: string,
  ) {
    this.world = new World(scene);
    this.film = new Film(this.world, frames);
    this.times = this.film.times;
    shell.setWorld(this.world);
    for (const index of this.times.keys()) {
      this.film.load(index);
      shell.stage?.summary.add(this.world);
    }
    if (this.times.length > 0) this.addControls();
  }

  private addControls(): void {
    const { shell, times, slider } = this;
    const duration = times[times.length - 1] - times[0];
    const usual = (duration >= 3 && duration <= 30) || duration === 0 ? 1 : roundUp(duration / 15);
    const speeds = new Set([0.01, 0.1, 0.25, 0.5, 1, 2, 4, 10].map((factor) => factor * usual).concat(1));
    for (const speed of [...speeds].sort((a, b) => a - b))
      this.speed.append(new Option(`${format(speed)}×`, String(speed), false, speed === usual));
    slider.max = String(times.length - 1);
    slider.oninput = () => this.pauseAt(slider.valueAsNumber);
    shell.transport.append(this.toggle, slider, make("span", {}, shell.clock, " s"), this.speed);
    shell.video.script = () => this.onePass();
    const step = (frames: number) => () => this.pauseAt(search(times, this.time) + frames);
    onKeys({ ArrowLeft: step(-1), ArrowRight: step(1), " ": () => this.setPlaying(!this.playing) });
    // An address that ends in #t=1.5 opens at that time.
    const wanted = Number(/^#t=(.+)/.exec(location.hash)?.[1]);
    this.seek(Number.isNaN(wanted) ? times[0] : wanted);
    if (Number.isNaN(wanted)) this.setPlaying(true);
  }

  private pauseAt(index: number): void {
    index = clamp(index, 0, this.times.length - 1);
    this.playing = false;
    this.toggle.textContent = "Play";
    this.film.load(index);
    this.show(this.times[index], index);
  }

  /** A paused page shows a true frame, never a blend. */
  seek(time: number): void {
    const index = search(this.times, time);
    if (this.times.length > 0) this.pauseAt(index + Number(this.times[index + 1] - time < time - this.times[index]));
  }

  private show(time: number, index: number): void {
    this.time = this.world.time = time;
    this.slider.valueAsNumber = index;
    this.shell.draw(time);
  }

  /** The frames of a video, at the chosen speed. */
  private *onePass() {
    const [first, last] = [this.times[0], this.times[this.times.length - 1]];
    const period = Number(this.speed.value) / FRAME_RATE;
    this.pauseAt(0);
    for (let count = 0; count <= Math.ceil((last - first) / period); count++) {
      const time = Math.min(first + count * period, last);
      yield this.show(time, this.film.blend(time));
    }
  }

  private setPlaying(playing: boolean): void {
    cancelAnimationFrame(this.request);
    if (!playing || this.times.length < 2) return this.seek(this.time);
    this.playing = true;
    this.toggle.textContent = "Pause";
    const [first, last] = [this.times[0], this.times[this.times.length - 1]];
    let before: number | undefined;
    const tick = (now: number) => {
      if (!this.playing) return;
      const elapsed = Math.min((now - (before ?? now)) / 1000, 0.25);
      before = now;
      const time = this.time >= last ? first : Math.min(this.time + elapsed * Number(this.speed.value), last);
      this.show(time, this.film.blend(time));
      this.request = requestAnimationFrame(tick);
    };
    this.request = requestAnimationFrame(tick);
  }
}

function notesOn(scene: SceneData, frames: number, period: number): string[] {
  const varying = scene.kinds.flatMap(({ columns }) => columns);
  const notes =
    period > scene.step * 1.5 ? [`The motion is thinned to ${frames} frames, ${format(period, 3)} s apart.`] : [];
  if (varying.some(({ precision, constants }) => !precision && !constants.length))
    notes.push("To keep the file small, frames hold only what is drawn.");
  if (varying.some(({ precision }) => precision === 1 || precision === 2)) notes.push("Their numbers are rounded.");
  return notes;
}

export function replay({ title, tables, scene, frames = "", period = 0, error }: FileData): void {
  const shell: Shell = new Shell((time) => player?.seek(time));
  const player = scene && new Player(shell, scene, frames);
  shell.charts.load(tables, !shell.stage);
  shell.setStatus(title, [error], scene && player && shell.stage ? notesOn(scene, player.times.length, period) : []);
}
