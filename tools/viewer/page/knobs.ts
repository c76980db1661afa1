// The sliders and switches of a live model.
import type { Change, Knob, Vertex } from "./data";
import { checkbox, make, onKeys } from "./dom";
import { format } from "./numbers";

/** Spans a factor of 16 each way from its middle, or from -10 to 10 if that is zero. */
class Slider {
  readonly element: HTMLElement;
  private readonly range = make("input", { type: "range", min: "-4", max: "4", step: "0.05", value: "0" });
  private readonly field = make("input", { type: "text", inputMode: "decimal" });
  private readonly problem = make("small", { className: "problem", role: "alert" });
  private middle: number;
  private sliding = false;
  private typing = false;
  private shown = NaN;
  value = NaN;

  constructor(
    { path, unit, value, uneven }: Knob,
    private readonly turn: (value: number) => void,
  ) {
    const { range, field } = this;
    this.middle = value;
    range.ariaLabel = path;
    field.ariaLabel = `Value of ${path}`;
    range.oninput = () => this.set(this.middle ? this.middle * 2 ** range.valueAsNumber : 2.5 * range.valueAsNumber, 3);
    range.onpointerdown = () => (this.sliding = true);
    range.onpointerup = range.onpointercancel = () => (this.sliding = false);
    field.oninput = () => (this.typing = true);
    field.onblur = () => (this.typing = false);
    field.onchange = () => {
      const typed = field.value.trim();
      const number = typed ? Number(typed) : NaN;
      this.set(number);
      if (!Number.isFinite(number)) this.problem.textContent = `"${typed}" is not a number such as 1.5 or 2e-3`;
    };
    const title = uneven ? "The elements differ. This is the largest, and the others are scaled with it." : path;
    const name = make(
      "span",
      { title },
      path,
      make("small", {}, unit === "1" ? "" : ` ${unit}`, uneven ? " (largest)" : ""),
    );
    this.element = make("div", { className: "knob" }, name, field, range, this.problem);
    this.show(value);
  }

  set(value: number, digits = 15): void {
    this.problem.textContent = "";
    this.typing = false;
    if (Number.isFinite(value)) this.turn((this.value = Number(value.toPrecision(digits))));
    this.field.value = format(this.value);
  }

  show(value: number): void {
    if (this.sliding || this.typing || (value === this.shown && value === this.value)) return;
    this.value = this.shown = value;
    const place = () => (this.middle ? Math.log2(value / this.middle) : value / 2.5);
    if (!(Math.abs(place()) <= 4.01)) this.middle = value;
    this.range.valueAsNumber = place();
    this.field.value = format(value);
  }
}

export class Knobs {
  readonly element = make("div", { id: "knobs" });
  private sliders = new Map<string, Slider>();
  private switches = new Map<string, HTMLInputElement>();
  private chosen?: Slider;
  private shape = "";

  constructor(
    private readonly turn: (path: string, value: number) => void,
    private readonly flip: (path: string, on: boolean) => void,
  ) {
    const scale = (factor: number) => () => this.chosen?.set(this.chosen.value * factor || (factor > 1 ? 1 : 0));
    for (const within of [this.element, undefined]) onKeys({ "]": scale(2), "[": scale(0.5) }, within);
  }

  private slider(knob: Knob): HTMLElement {
    const slider = new Slider(knob, (value) => this.turn(knob.path, value));
    const choose = () => {
      this.chosen?.element.classList.remove("chosen");
      this.chosen = slider;
      slider.element.classList.add("chosen");
    };
    for (const type of ["pointerdown", "focusin"]) slider.element.addEventListener(type, choose);
    this.sliders.set(knob.path, slider);
    return slider.element;
  }

  private build(pace: Knob[], knobs: Knob[], switchable: Vertex[]): void {
    [this.sliders, this.switches, this.chosen] = [
      new Map<string, Slider>(),
      new Map<string, HTMLInputElement>(),
      undefined,
    ];
    const section = (title: string, open: boolean, items: HTMLElement[]) =>
      items.length ? [make("details", { open }, make("summary", {}, title), ...items)] : [];
    const sliders = (wanted: Knob[]) => wanted.map((knob) => this.slider(knob));
    const inputs = knobs.filter(({ isParam }) => !isParam);
    const switches = switchable.map(({ path }) => {
      const { input, element } = checkbox(path, true, (on) => this.flip(path, on));
      this.switches.set(path, input);
      return element;
    });
    this.element.replaceChildren(
      make("p", {}, "The keys [ and ] halve and double the chosen slider."),
      ...section("Pace", true, sliders(pace)),
      ...section("Modules", true, switches),
      ...section("Params", true, sliders(knobs.filter(({ isParam }) => isParam))),
      ...section("Inputs", true, sliders(inputs.filter(({ value }) => value !== 0))),
      ...section("Inputs that start at 0", false, sliders(inputs.filter(({ value }) => value === 0))),
    );
  }

  /** The controls stay, with their focus, for as long as the model has the same ones. */
  show(pace: Knob[], knobs: Knob[], vertices: Vertex[], changes: Change[]): void {
    const switchable = vertices.filter((vertex) => vertex.switchable);
    const shape = [...pace, ...knobs, ...switchable].map(({ path }) => path).join();
    if (shape !== this.shape) this.build(pace, knobs, switchable);
    this.shape = shape;
    for (const { path, value } of [...pace, ...knobs]) this.sliders.get(path)?.show(value);
    for (const { path, off } of switchable) Object.assign(this.switches.get(path) ?? {}, { checked: !off });
    const changed = new Set(changes.map(({ path }) => path));
    for (const [path, { element }] of this.sliders) element.classList.toggle("changed", changed.has(path));
    for (const [path, input] of this.switches) input.parentElement?.classList.toggle("changed", changed.has(path));
  }
}
