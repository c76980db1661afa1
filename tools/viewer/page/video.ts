// Recording a video. Frames go to the encoder one by one, so that a slow machine loses none of a replay.
import { button, make } from "./dom";
import { download, type Subject } from "./save";
import { webm, type Frame } from "./webm";

export const FRAME_RATE = 30;
const SECONDS_BETWEEN_KEYS = 2;
const RECORD = "Record video";

/** It has one size throughout, with even sides as encoders want. */
class Take {
  private readonly painting = make("canvas");
  private readonly canvas: HTMLCanvasElement;
  private readonly encoder: VideoEncoder;
  private readonly frames: Frame[] = [];
  private latestKey = -Infinity;
  readonly began = performance.now();

  constructor(
    readonly subject: Subject,
    readonly name: string,
    readonly control: HTMLElement,
    error: (cause: unknown) => void,
  ) {
    subject.paintOn(this.painting, devicePixelRatio, true);
    const [width, height] = [this.painting.width, this.painting.height].map((side) => side + (side % 2));
    this.canvas = make("canvas", { width, height });
    this.encoder = new VideoEncoder({ output: (chunk) => this.keep(chunk), error });
    this.encoder.configure({ codec: "vp8", width, height, framerate: FRAME_RATE, bitrate: 6 * width * height });
  }

  private keep(chunk: EncodedVideoChunk): void {
    const bytes = new Uint8Array(chunk.byteLength);
    chunk.copyTo(bytes);
    this.frames.push({ bytes, milliseconds: Math.round(chunk.timestamp / 1000), isKey: chunk.type === "key" });
  }

  get busy(): boolean {
    return this.encoder.encodeQueueSize > 1;
  }

  shoot(seconds: number): void {
    const { painting, canvas } = this;
    const pen = canvas.getContext("2d");
    if (!pen) return;
    this.subject.paintOn(painting, devicePixelRatio, true);
    const scale = Math.min(canvas.width / painting.width, canvas.height / painting.height, 1);
    Object.assign(pen, { fillStyle: "white" }).fillRect(0, 0, canvas.width, canvas.height);
    pen.drawImage(painting, 0, 0, painting.width * scale, painting.height * scale);
    const keyFrame = seconds - this.latestKey >= SECONDS_BETWEEN_KEYS;
    if (keyFrame) this.latestKey = seconds;
    const frame = new VideoFrame(canvas, { timestamp: Math.round(seconds * 1e6) });
    this.encoder.encode(frame, { keyFrame });
    frame.close();
  }

  async save(): Promise<void> {
    await this.encoder.flush();
    this.encoder.close();
    download(webm(this.frames, this.canvas.width, this.canvas.height), `${this.name}.webm`);
  }
}

/** Records one subject at a time. */
export class Video {
  /** Of a replay: shows each frame in turn. Without one, what the page draws is recorded as it comes. */
  script?: () => Iterable<unknown>;
  private take?: Take;

  get recording(): boolean {
    return !!this.take;
  }

  button(subject: Subject, name: () => string): HTMLButtonElement {
    const fail = (cause: unknown) => {
      this.take = undefined;
      Object.assign(control, { textContent: "This browser cannot record", title: String(cause) });
    };
    const toggle = async () => {
      const other = this.take?.subject !== subject;
      await this.stop();
      if (other) await this.record(new Take(subject, name(), control, fail));
    };
    const control = button(RECORD, () => void toggle().catch(fail));
    return control;
  }

  private async record(take: Take): Promise<void> {
    this.take = take;
    take.control.textContent = "Stop and save";
    if (!this.script) return take.shoot(0);
    const frames = this.script()[Symbol.iterator]();
    for (let count = 0; this.take === take && !frames.next().done; count++) {
      take.shoot(count / FRAME_RATE);
      do await new Promise((resolve) => setTimeout(resolve));
      while (this.take === take && take.busy);
    }
    if (this.take === take) await this.stop();
  }

  /** Call it after each drawing. */
  addFrame(): void {
    if (this.take && !this.script && !this.take.busy) this.take.shoot((performance.now() - this.take.began) / 1000);
  }

  private async stop(): Promise<void> {
    const { take } = this;
    if (!take) return;
    this.take = undefined;
    take.control.textContent = RECORD;
    await take.save();
  }
}
