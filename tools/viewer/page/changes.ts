// What differs from the model's file: the way back, and the text that keeps it.
import type { Change } from "./data";
import { button, make } from "./dom";
import { format } from "./numbers";

const shellWord = (word: string): string => (/^[\w.=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** No setting can say these. */
function remarkOn({ path, value, original, isSwitch, uneven }: Change): string | undefined {
  if (isSwitch) return `# ${path} is switched off`;
  return uneven ? `# each ${path} is multiplied by ${format(value / original, 15)}` : undefined;
}

function texts(changes: Change[]): [options: string, yaml: string] {
  const remarks = changes.flatMap((change) => remarkOn(change) ?? []);
  const settings = changes.filter((change) => !remarkOn(change));
  const options = settings.map(({ path, value }) => `--set ${shellWord(`${path}=${value}`)}`);
  const lines = settings.map(({ path, value }) => `  ${path}: ${value}`);
  return [
    [options.join(" "), ...remarks].join("\n").trim(),
    [...(lines.length ? ["set:"] : []), ...lines, ...remarks].join("\n"),
  ];
}

const undoButton = ({ path, original, isSwitch }: Change, undo: (path: string) => void): HTMLElement =>
  Object.assign(
    button("↺", () => undo(path), `Back to the file's ${isSwitch ? "state" : format(original)}`),
    { ariaLabel: `Undo ${path}` },
  );

export class Changes {
  readonly element = make("section", { id: "changes", hidden: true });
  private readonly list = make("ul");
  private readonly boxes = ["As options", "As YAML"].map((ariaLabel) =>
    make("textarea", { readOnly: true, ariaLabel }),
  );
  private shown = "";

  constructor(private readonly undo: (path?: string) => void) {
    this.element.append(
      make(
        "h2",
        {},
        "Changed from the file",
        button("Undo all", () => undo()),
      ),
      this.list,
    );
    for (const box of this.boxes) {
      // Where the clipboard is barred, the text is at least selected.
      const copy = () => (box.select(), void navigator.clipboard?.writeText(box.value).catch(() => undefined));
      const label = String(box.ariaLabel);
      const control = Object.assign(button("Copy", copy), { ariaLabel: `Copy ${label.replace("As", "as")}` });
      this.element.append(make("h3", {}, label, control), box);
    }
  }

  show(changes: Change[]): void {
    if (this.shown === (this.shown = JSON.stringify(changes))) return;
    this.element.hidden = changes.length === 0;
    this.list.replaceChildren(
      ...changes.map((change) => {
        const now = change.isSwitch ? "off" : `${format(change.original)} → ${format(change.value)}`;
        return make("li", {}, make("span", {}, `${change.path}: ${now}`), undoButton(change, this.undo));
      }),
    );
    texts(changes).forEach((value, k) =>
      Object.assign(this.boxes[k], { value, rows: Math.min(changes.length + 1, 6) }),
    );
  }
}
