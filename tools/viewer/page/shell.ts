// What a replay and a live view share: the header, the stage, the plots, the diagram and the notes.
import { Charts } from "./charts";
import type { SceneData } from "./data";
import { Diagram } from "./diagram";
import { button, make, setText } from "./dom";
import { format } from "./numbers";
import { Stage } from "./stage";
import { Video } from "./video";
import type { World } from "./world";

export class Shell {
  readonly charts: Charts;
  readonly transport = make("div", { className: "bar" });
  readonly clock = make("output", { id: "time", ariaLive: "off" });
  readonly main = make("main");
  readonly video = new Video();
  stage?: Stage;
  private scene?: SceneData;
  private readonly heading = make("h1");
  private readonly error = make("pre", { id: "error", role: "alert" });
  private readonly notes = make("p", { id: "notes", role: "status" });
  private readonly diagram = new Diagram();
  private readonly toggle = button("Diagram", () => this.showDiagram(!this.main.hidden));

  constructor(seek?: (time: number) => void) {
    this.charts = new Charts(this.video, seek);
    this.main.append(this.charts.element);
    this.toggle.hidden = true;
    document.body.append(
      make("header", { className: "bar" }, this.heading, this.toggle),
      this.error,
      this.main,
      this.diagram.element,
      make("footer", {}, this.transport, this.notes),
    );
  }

  private showDiagram(shown: boolean): void {
    [this.diagram.element.hidden, this.main.hidden] = [!shown, shown];
    this.toggle.textContent = shown ? "Back" : "Diagram";
    if (shown && this.scene) this.diagram.show(this.scene);
  }

  setWorld(world: World): void {
    this.scene = world.scene;
    this.toggle.hidden = false;
    this.showDiagram(!this.diagram.element.hidden);
    const visible = world.bodies.length + world.lines.length > 0;
    if (visible && this.stage?.camera.dimensions === world.scene.dimensions) return this.stage.setWorld(world);
    this.stage?.element.remove();
    this.stage = visible ? new Stage(world, this.video) : undefined;
    if (this.stage) this.main.prepend(this.stage.element);
  }

  /** Empty errors and notes are left out. */
  setStatus(title: string, errors: (string | null | undefined)[], notes: string[]): void {
    document.title = title;
    setText(this.heading, title);
    setText(this.error, errors.filter(Boolean).join("\n\n"));
    setText(this.notes, [...notes, ...this.charts.notes()].filter(Boolean).join(" "));
  }

  draw(time: number): void {
    setText(this.clock, format(time, 7));
    this.stage?.draw();
    this.charts.setTime(time);
    this.video.addFrame();
  }
}
