// Shows a running engine, and sends it the user's changes.
import { Changes } from "./changes";
import { ask, Disconnection, type Parameters } from "./connection";
import type { LiveState, TableData } from "./data";
import { button, checkbox, make, onKeys, setText } from "./dom";
import { Knobs } from "./knobs";
import type { Vector } from "./numbers";
import type { Grip } from "./pick";
import { Shell } from "./shell";
import { Summary } from "./summary";
import { decode } from "./unpack";
import { World } from "./world";

const [SPEED, STEPS] = ["speed (× real time)", "steps per frame (0: clock)"];
const STOPPED = "The model has stopped its run. Play starts it again.";

const pause = (milliseconds: number) => new Promise((resolve) => setTimeout(resolve, milliseconds));

class Live {
  private readonly shell = new Shell();
  private readonly knobs = new Knobs(
    (path, value) => this.turn(path, value),
    (path, on) => this.send("switch", { path, value: Number(on) }),
  );
  private readonly changes = new Changes((path) => this.send("undo", path ? { path } : {}));
  private readonly toggle = button("Pause", () => this.send(this.state?.playing ? "pause" : "play"), "Space");
  private readonly keep = checkbox("Dragging keeps the velocity", false, () => undefined);
  private readonly waiting: [action: string, parameters: Parameters][] = [];
  private holding = false;
  private state?: LiveState;
  private world?: World;
  private plotted = { time: NaN, runs: -1, when: 0 };

  constructor() {
    const { main, transport, clock } = this.shell;
    main.append(make("aside", { id: "panel" }, this.knobs.element, this.changes.element));
    const [step, reset] = [
      button("Step", () => this.send("step"), "."),
      button("Reset", () => this.send("reset"), "r"),
    ];
    transport.append(this.toggle, step, reset, make("span", {}, clock, " s"), this.keep.element);
    onKeys({ " ": () => this.toggle.click(), ".": () => step.click(), r: () => reset.click() });
  }

  /** Of several values for one thing, only the latest is worth sending. */
  private send(action: string, parameters: Parameters = {}): void {
    const last = this.waiting.at(-1);
    if (parameters.path && last?.[0] === action && last[1].path === parameters.path) this.waiting.pop();
    this.waiting.push([action, parameters]);
  }

  private turn(path: string, value: number): void {
    if (path === SPEED) this.send("speed", { value: Math.min(Math.max(value, 1e-12), 1e12) });
    else if (path === STEPS) this.send("steps", { value: Math.min(Math.max(value, 0), 1e9) });
    else this.send("turn", { path, value });
  }

  private drag({ path, velocity, fixed }: Grip, to?: Vector): void {
    this.holding = !!to;
    if (!to) return this.send("release");
    const [x, y, z] = to;
    const how: Parameters = fixed || !velocity ? { fixed: 1 } : { velocity, keep: Number(this.keep.input.checked) };
    this.send("drag", { path, x, y, z, ...how });
  }

  private showStatus(trouble?: string): void {
    const { title = "sinew", fileError, error, notice = "", stopped } = this.state ?? {};
    const stale = fileError && `${fileError}\nUntil this is mended, the view keeps the last model that loaded.`;
    this.shell.setStatus(title, [trouble, stale, error], [notice, stopped ? STOPPED : ""]);
  }

  /** Returns whether there is anything new to draw. */
  private take(state: LiveState): boolean {
    const { shell, state: before } = this;
    if (state.scene) shell.setWorld((this.world = new World(state.scene)));
    const { world } = this;
    this.state = state;
    setText(this.toggle, state.playing ? "Pause" : "Play");
    this.showStatus();
    this.changes.show(state.changes);
    if (!world || !state.frame) return false;
    const moved = state.frame !== before?.frame || !!state.scene;
    if (moved) world.load(decode(state.frame), 0);
    if (shell.stage) {
      if (state.runs !== before?.runs) shell.stage.summary = new Summary();
      if (moved) shell.stage.summary.add(world);
      shell.stage.dragger = (grip, to) => this.drag(grip, to);
    }
    this.keep.element.hidden = !shell.stage;
    const pace = [
      { path: SPEED, unit: "", value: state.speed },
      { path: STEPS, unit: "", value: state.stepsPerFrame },
    ];
    if (world.scene.step) pace.push({ path: "run.dt", unit: "s", value: world.scene.step });
    world.scene.knobs.forEach((knob, k) => (knob.value = state.knobValues?.[k] ?? knob.value));
    if (this.waiting.length === 0) this.knobs.show(pace, world.scene.knobs, world.scene.vertices, state.changes);
    return moved || JSON.stringify(state.thing) !== JSON.stringify(before?.thing);
  }

  private async refreshPlots(time: number, { runs, playing }: LiveState): Promise<void> {
    const { plotted, shell } = this;
    if ((time === plotted.time && runs === plotted.runs) || (playing && performance.now() - plotted.when < 200)) return;
    this.plotted = { time, runs, when: performance.now() };
    shell.charts.load((await ask<{ tables?: TableData[] }>("GET", "tables"))?.tables ?? [], !shell.stage);
  }

  private async update(): Promise<void> {
    for (let count = this.waiting.length; count > 0; count--) {
      const [action, parameters] = this.waiting.splice(0, 1)[0];
      await ask("POST", action, parameters);
    }
    const chosen = this.shell.stage?.chosen;
    const thing = chosen && { kind: chosen.kind.index, row: chosen.row };
    const known = { version: this.state?.version ?? -1, holding: Number(this.holding) };
    const state = await ask<LiveState>("GET", "state", { ...known, ...thing });
    if (!state) return;
    if (this.shell.stage && this.shell.stage.chosen === chosen) this.shell.stage.exact = state.thing;
    const fresh = this.take(state);
    if (!this.world) return;
    if (fresh || this.shell.video.recording) this.shell.draw(this.world.time);
    await this.refreshPlots(this.world.time, state);
  }

  async run(): Promise<void> {
    for (;;) {
      const frame = new Promise(requestAnimationFrame);
      try {
        await this.update();
      } catch (error) {
        this.showStatus(error instanceof Disconnection ? error.message : `The page has failed: ${String(error)}`);
        if (!(error instanceof Disconnection)) throw error;
        await pause(500);
      }
      await frame;
      if (!this.state?.playing && this.waiting.length === 0) await pause(30);
    }
  }
}

export function live(): void {
  void new Live().run();
}
