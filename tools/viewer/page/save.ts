// Saving a picture of anything that can paint itself. Each button stands beside what it saves.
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
