// What a replay and a live view share: the header, the stage, the plots, the diagram and the notes.
import { Charts } from "./charts";
import type { SceneData } from "./data";
import { drawDiagram } from "./diagram";
import { button, make, setText } from "./dom";
import { format } from "./numbers";
import { savePicture, Video } from "./save";
import { Stage } from "./stage";
import type { World } from "./world";

export class Shell {
  readonly charts: Charts;
  readonly transport = make("div", { className: "bar" });
  readonly clock = make("output", { id: "time" });
  readonly main = make("main");
  readonly video = new Video(
    () => this.subject(),
    () => this.name(),
  );
  readonly still = button("Save PNG", () => {
    const subject = this.subject();
    if (subject) savePicture(subject, this.name());
  });
  stage?: Stage;
  private scene?: SceneData;
  private readonly heading = make("h1");
  private readonly error = make("pre", { id: "error", role: "alert" });
  private readonly notes = make("p", { id: "notes" });
  private readonly diagram = make("section", { id: "diagram", hidden: true });
  private readonly toggle = button("Diagram", () => this.showDiagram(this.diagram.hidden === true));

  constructor(seek?: (time: number) => void) {
    this.charts = new Charts(seek);
    this.main.append(this.charts.element);
    this.toggle.hidden = this.video.element.hidden = true;
    document.body.append(
      make("header", { className: "bar" }, this.heading, this.toggle, this.still, this.video.element),
      this.error,
      this.main,
      this.diagram,
      make("footer", {}, this.transport, this.notes),
    );
  }

  private subject() {
    return this.stage ?? this.charts.charts.at(-1);
  }

  private name(): string {
    return this.heading.textContent.replace(/^.*\/|\.ya?ml$/g, "");
  }

  private showDiagram(shown: boolean): void {
    [this.diagram.hidden, this.main.hidden] = [!shown, shown];
    this.toggle.textContent = shown ? "Back" : "Diagram";
    if (shown && this.scene) this.diagram.replaceChildren(...drawDiagram(this.scene));
  }

  setWorld(world: World): void {
    this.scene = world.scene;
    this.toggle.hidden = this.video.element.hidden = false;
    this.showDiagram(!this.diagram.hidden);
    const visible = world.bodies.length + world.lines.length > 0;
    if (visible && this.stage?.camera.dimensions === world.scene.dimensions) return this.stage.setWorld(world);
    this.stage?.element.remove();
    this.stage = visible ? new Stage(world) : undefined;
    if (this.stage) this.main.prepend(this.stage.element);
  }

  setStatus(title: string, error: string | null | undefined, notes: string[]): void {
    document.title = title;
    setText(this.heading, title);
    setText(this.error, error ?? "");
    setText(this.notes, [...notes, ...this.charts.notes()].join(" "));
  }

  draw(time: number): void {
    setText(this.clock, format(time, 7));
    this.stage?.draw();
    this.charts.setTime(time);
    this.video.addFrame();
  }
}
