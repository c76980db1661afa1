// Saving a still or a video of anything that can paint itself. Each button stands beside what it saves.
import { button, make } from "./dom";

export interface Subject {
  /** `ratio` is the canvas's pixels for each of the page's. */
  paintOn(canvas: HTMLCanvasElement, ratio: number, moving?: boolean): void;
}

/** The model's name, which heads the page. */
export const modelName = (): string => document.title.replace(/^.*\/|\.ya?ml$/g, "");

export function download(blob: Blob, name: string): void {
  const href = URL.createObjectURL(blob);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function pictureButton(label: string, subject: Subject, name: () => string): HTMLButtonElement {
  const save = () => {
    const canvas = make("canvas");
    subject.paintOn(canvas, 2 * devicePixelRatio);
    canvas.toBlob((blob) => blob && download(blob, `${name()}.png`));
  };
  return Object.assign(button(label, save, "As PNG, at twice the screen's resolution"), { className: "save" });
}

const RECORD = "Record video";

/** Records one subject at a time. */
export class Video {
  /** Called as a recording begins. */
  onStart?: () => void;
  private readonly painting = make("canvas");
  private take?: { subject: Subject; recorder: MediaRecorder; canvas: HTMLCanvasElement; control: HTMLElement };

  get recording(): boolean {
    return !!this.take;
  }

  button(subject: Subject, name: () => string): HTMLButtonElement {
    const control = button(RECORD, () => {
      const other = this.take?.subject !== subject;
      this.stop();
      if (other) this.start(subject, name(), control);
    });
    return control;
  }

  private start(subject: Subject, name: string, control: HTMLElement): void {
    this.onStart?.();
    subject.paintOn(this.painting, devicePixelRatio, true);
    // Encoders want even sides, and players one size throughout.
    const [width, height] = [this.painting.width, this.painting.height].map((side) => side + (side % 2));
    const canvas = make("canvas", { width, height });
    canvas.getContext("2d"); // Firefox captures no canvas without one
    const ending = MediaRecorder.isTypeSupported("video/webm") ? "webm" : "mp4";
    const options = { mimeType: `video/${ending}`, videoBitsPerSecond: Math.max(8e6, 4 * width * height) };
    const recorder = new MediaRecorder(canvas.captureStream(), options);
    recorder.ondataavailable = ({ data }) => download(data, `${name}.${ending}`);
    recorder.start();
    this.take = { subject, recorder, canvas, control };
    control.textContent = "Stop and save";
    this.addFrame();
  }

  addFrame(): void {
    const { take, painting } = this;
    const pen = take?.canvas.getContext("2d");
    if (!take || !pen) return;
    take.subject.paintOn(painting, devicePixelRatio, true);
    const { width, height } = take.canvas;
    const scale = Math.min(width / painting.width, height / painting.height, 1);
    Object.assign(pen, { fillStyle: "white" }).fillRect(0, 0, width, height);
    pen.drawImage(painting, 0, 0, painting.width * scale, painting.height * scale);
  }

  stop(): void {
    if (!this.take) return;
    this.take.recorder.stop();
    this.take.control.textContent = RECORD;
    this.take = undefined;
  }
}
