// The page of a study: its plots, and for a linear model a chosen mode in motion.
import type { FileData, ModeData, SceneData } from "./data";
import { checkbox, make } from "./dom";
import { Film } from "./film";
import { Plot } from "./plot";
import { Shell } from "./shell";
import { doubles } from "./unpack";
import { World } from "./world";

const SECONDS_FOR_PERIOD = 2;

/** Shows a mode at the phase that has this cosine and sine. */
type Swing = (cosine: number, sine: number) => void;

/** The first frame is at rest. Each mode then has one moved along its real part, and one along its imaginary part. */
function swingsOnStage(shell: Shell, scene: SceneData, frames: string): (mode: number) => Swing {
  const world = new World(scene);
  const film = new Film(world, frames);
  const copy = (frame: number) => (film.load(frame), world.values.slice());
  shell.setWorld(world);
  const rest = copy(0);
  return (mode) => {
    const [real, imaginary] = [copy(1 + 2 * mode), copy(2 + 2 * mode)];
    const move = (cosine: number, sine: number) => {
      for (let k = 0; k < rest.length; k++)
        if (Number.isFinite(rest[k]))
          world.values[k] = rest[k] + cosine * (real[k] - rest[k]) - sine * (imaginary[k] - rest[k]);
    };
    for (let turn = 0; turn < 4; turn++) {
      move(Math.cos((turn * Math.PI) / 2), Math.sin((turn * Math.PI) / 2));
      shell.stage?.summary.add(world);
    }
    return (cosine, sine) => (move(cosine, sine), shell.draw(0));
  };
}

/** For a model with nothing to draw. */
function swingsInPlot(plot: Plot, modes: ModeData[]): (mode: number) => Swing {
  return (mode) => {
    const [real, imaginary] = [doubles(modes[mode].real), doubles(modes[mode].imaginary)];
    return (cosine, sine) => {
      real.forEach((part, k) => (plot.curves[0].y[k] = cosine * part - sine * imaginary[k]));
      plot.redraw();
    };
  };
}

function animate(shell: Shell, modes: ModeData[], swingOf: (mode: number) => Swing): void {
  const select = make("select", { ariaLabel: "Mode" }, ...modes.map(({ label }) => new Option(label)));
  select.selectedIndex = Math.max(
    modes.findIndex(({ isZero }) => !isZero),
    0,
  );
  let [swing, moving] = [swingOf(select.selectedIndex), true];
  select.onchange = () => (swing = swingOf(select.selectedIndex))(1, 0);
  shell.transport.append("Mode", select, checkbox("Animate", true, (on) => ((moving = on), swing(1, 0))).element);
  const tick = (now: number) => {
    const phase = (2 * Math.PI * now) / 1000 / SECONDS_FOR_PERIOD;
    if (moving) swing(Math.cos(phase), Math.sin(phase));
    requestAnimationFrame(tick);
  };
  requestAnimationFrame(tick);
}

export function report({ title, plots = [], notes = [], modes = [], scene, frames = "" }: FileData): void {
  const shell = new Shell();
  const shown = plots.map((data) => new Plot(data));
  shell.charts.element.append(...shown.map(({ element }) => element));
  if (modes.length > 0)
    animate(shell, modes, scene ? swingsOnStage(shell, scene, frames) : swingsInPlot(shown[0], modes));
  shell.setStatus(title, [], notes);
}
