// The canvas that shows the motion, with its camera, its layers and what the pointer does to it.
import { floorsOf } from "./backdrop";
import { Camera } from "./camera";
import { button, checkbox, make, onKeys, onWheel } from "./dom";
import { inspect } from "./inspector";
import { along, norm, type Vector } from "./numbers";
import { paint } from "./paint";
import { gripAt, pick, type Grip } from "./pick";
import { modelName, pictureButton } from "./save";
import { Box, extentOf, Summary } from "./summary";
import type { Video } from "./video";
import { rowsOf, type Thing, type World } from "./world";

/** Called as a thing is dragged, and with no position when it is let go. */
export type Dragger = (grip: Grip, to?: Vector) => void;

const KEYS = "The arrows move the view, + and − zoom, and Enter chooses the next body.";

export class Stage {
  readonly canvas = make("canvas", { id: "scene", tabIndex: 0, role: "application", ariaLabel: `Scene. ${KEYS}` });
  private readonly inspector = make("div", { id: "inspector", hidden: true });
  private readonly tools = make("div", { className: "bar" });
  readonly element = make("section", { id: "stage" }, this.tools, make("div", {}, this.canvas, this.inspector));
  readonly camera: Camera;
  summary = new Summary();
  chosen?: Thing;
  exact?: (number | null)[][];
  dragger?: Dragger;
  private readonly shown = new Set<string>();
  private readonly follow = checkbox("Follow", false, () => (this.followChosen = true));
  private followChosen = false;
  /** The camera keeps everything in view until the user moves it. */
  private fitting = true;
  private holding = false;

  constructor(
    public world: World,
    video: Video,
  ) {
    const { dimensions } = world.scene;
    this.camera = new Camera(dimensions);
    const layer = (name: string, label: string, on: boolean) => {
      const toggle = (checked: boolean) => (checked ? this.shown.add(name) : this.shown.delete(name));
      toggle(on);
      return name === "trails" || world.marked(name).length ? [checkbox(label, on, toggle).element] : [];
    };
    const few = rowsOf(world.bodies.filter(({ mass }) => mass)) <= 2 && dimensions > 1;
    this.tools.append(...layer("trails", "Trails", few), ...layer("velocity", "Velocity", false));
    this.tools.append(...layer("force", "Force", false), this.follow.element);
    if (dimensions === 1) {
      const upright = floorsOf(world).length > 0;
      this.camera.setUpright(upright);
      this.tools.append(checkbox("Upright", upright, (checked) => this.camera.setUpright(checked)).element);
    }
    this.tools.append(button("Fit", () => ((this.fitting = true), this.draw())));
    this.tools.append(pictureButton("Save scene", this, modelName), video.button(this, modelName));
    this.element.addEventListener("change", () => this.draw());
    this.addKeys();
    this.canvas.onpointerdown = (event) => this.press(event);
    this.canvas.oncontextmenu = (event) => event.preventDefault();
    onWheel(this.canvas, (factor, { offsetX, offsetY }) => this.zoom(factor, offsetX, offsetY));
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  /** For a new build of a live model. The choice stays if its kind does. */
  setWorld(world: World): void {
    const [kind, before] = [world.kinds.get(this.chosen?.kind.index ?? -1), this.chosen];
    this.chosen =
      before && kind?.type === before.kind.type && before.row < kind.rows ? { kind, row: before.row } : undefined;
    this.world = world;
  }

  // ---- The pointer and the keys ----

  private zoom(factor: number, x = this.camera.width / 2, y = this.camera.height / 2): void {
    this.fitting = false;
    this.camera.zoom(factor, x, y);
    this.draw();
  }

  private moveView(dx: number, dy: number, orbiting: boolean): void {
    const { camera } = this;
    if (orbiting && camera.dimensions === 3) camera.orbit(dx, dy);
    else {
      this.fitting = this.follow.input.checked = false;
      camera.centre = camera.moved(camera.centre, -dx, -dy);
    }
    this.draw();
  }

  private chooseNext(): void {
    const { chosen, world } = this;
    const kinds = [...new Set(world.bodies.map(({ kind }) => kind))];
    const kind = kinds[chosen ? kinds.indexOf(chosen.kind) + 1 : 0];
    this.chosen =
      chosen && chosen.row + 1 < chosen.kind.rows
        ? { kind: chosen.kind, row: chosen.row + 1 }
        : kind && { kind, row: 0 };
    this.exact = undefined;
    this.draw();
  }

  private addKeys(): void {
    const move = (dx: number, dy: number) => (event: KeyboardEvent) => this.moveView(-dx, -dy, !event.shiftKey);
    const arrows = { ArrowLeft: move(-30, 0), ArrowRight: move(30, 0), ArrowUp: move(0, -30), ArrowDown: move(0, 30) };
    const zooms = { "+": () => this.zoom(1.3), "-": () => this.zoom(1 / 1.3) };
    onKeys({ ...arrows, ...zooms, Enter: () => this.chooseNext() }, this.canvas);
  }

  private press(down: PointerEvent): void {
    const { canvas, camera } = this;
    down.preventDefault(); // the focus stays, so that the arrows still step a replay
    const plain = down.button === 0 && !down.shiftKey;
    const hit = plain ? pick(this.world, camera, down.offsetX, down.offsetY) : undefined;
    const grip = plain && this.dragger ? gripAt(this.world, camera, down.offsetX, down.offsetY) : undefined;
    let [last, moved] = [down, false];
    this.holding = !!grip;
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = (event) => {
      const [dx, dy] = [event.clientX - down.clientX, event.clientY - down.clientY];
      if (!(moved ||= Math.hypot(dx, dy) > 3)) return;
      if (grip) return this.dragger?.(grip, camera.moved(grip.from, dx, dy));
      this.moveView(event.clientX - last.clientX, event.clientY - last.clientY, plain);
      last = event;
    };
    canvas.onlostpointercapture = () => {
      canvas.onpointermove = null;
      this.holding = false;
      if (grip && moved) this.dragger?.(grip);
      if (plain && !moved) [this.chosen, this.exact] = [hit, undefined];
      this.draw();
    };
  }

  // ---- The camera ----

  /** The chosen body, or else the middle of everything. */
  private target(): Vector {
    const { world, chosen } = this;
    const mark = world.marks.find(
      ({ kind, figure }) => kind === chosen?.kind && figure !== "floor" && figure !== "wall",
    );
    return mark && chosen ? world.vector(mark.at, chosen.row) : extentOf(world).centre;
  }

  private aim(): void {
    const { camera, summary, world } = this;
    const travel = norm(summary.range.sides) / norm(summary.size);
    // A creature is best seen from nearby; a rocket, by its whole path.
    if (this.fitting && !this.followChosen)
      this.follow.input.checked = world.lines.length > 0 && travel > 3 && travel < 200;
    const [following, vertical] = [this.follow.input.checked, camera.dimensions - 1];
    const view = new Box();
    const centre = following ? this.target() : summary.range.centre;
    for (const side of [-1, 1])
      view.include(along(centre, following ? summary.size : summary.range.sides, side * (following ? 0.65 : 0.5)));
    const floor = floorsOf(world).at(0);
    const grounded = floor !== undefined && !(following && (this.chosen || !world.lines.length));
    for (const height of grounded ? [floor, summary.range.high[vertical]] : [])
      view.include(centre.map((x, axis) => (axis === vertical ? height : x)) as Vector);
    if (grounded && following)
      [view.low[vertical], view.high[vertical]] = [floor, Math.max(summary.range.high[vertical], floor)];
    if (this.fitting) camera.fit(view.centre, view.sides);
    else if (following) camera.centre = view.centre;
    if (grounded && camera.dimensions === 2 && (this.fitting || following))
      camera.centre[1] = Math.max(camera.centre[1], floor + (0.2 * camera.height) / camera.scale);
  }

  // ---- Painting ----

  /** Paints what is on the screen onto any canvas, at this many of its pixels for each of the screen's. */
  paintOn(canvas: HTMLCanvasElement, ratio: number): void {
    const { world, camera, summary, shown, chosen } = this;
    const [width, height] = [Math.round(camera.width * ratio), Math.round(camera.height * ratio)];
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const pen = canvas.getContext("2d");
    if (pen) paint({ pen, world, camera, summary, shown, chosen });
  }

  draw(): void {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (!width || !height) return;
    Object.assign(this.camera, { width, height });
    if (!this.holding) this.aim();
    this.paintOn(this.canvas, devicePixelRatio);
    inspect(this.inspector, this.world, this.chosen, this.exact);
  }
}
