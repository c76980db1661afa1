// Making elements. Strings only ever become text nodes, so nothing from a model can become markup.

export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<Omit<HTMLElementTagNameMap[Tag], "innerHTML" | "outerHTML">> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function button(label: string, action: () => void, title = ""): HTMLButtonElement {
  return make("button", { onclick: action, title }, label);
}

export function checkbox(label: string, checked: boolean, action: (checked: boolean) => void) {
  const input = make("input", { type: "checkbox", checked });
  input.onchange = () => action(input.checked);
  return { input, element: make("label", {}, input, label) };
}

export function setText(element: HTMLElement, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

/** Whether the control that has the focus acts on this key itself. */
function isTaken({ target, key }: KeyboardEvent): boolean {
  const matches = (selector: string) => target instanceof Element && target.matches(selector);
  if (matches('input[type="text"], textarea, select')) return true;
  if (key === " ") return matches('button, summary, input[type="checkbox"]');
  return key.startsWith("Arrow") && matches('input[type="range"], #diagram *');
}

/** Shortcuts for the whole page, or for one element while it has the focus. The innermost wins. */
export function onKeys(actions: Record<string, (event: KeyboardEvent) => void>, within?: Element): void {
  (within ?? window).addEventListener("keydown", (event) => {
    if (!(event instanceof KeyboardEvent) || event.defaultPrevented || event.ctrlKey || event.metaKey) return;
    if (!Object.hasOwn(actions, event.key) || (!within && (event.altKey || isTaken(event)))) return;
    event.preventDefault();
    actions[event.key](event);
  });
}

export function onWheel(element: HTMLElement, zoom: (factor: number, event: WheelEvent) => void): void {
  const turn = (event: WheelEvent) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / (event.deltaMode ? 15 : 500)), event);
  };
  element.addEventListener("wheel", turn, { passive: false });
}
