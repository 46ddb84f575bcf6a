// Tabs, each with a panel. A panel is drawn only when it is open and stale, so a view that nobody opens costs nothing.
import { h } from "../elements.js";

/** It fires "open" when a tab has been opened. */
export class Tabs extends EventTarget {
  /** The name of the open tab. */
  current = null;
  /** By name: {button, panel, draw, isStale}. */
  #tabs = new Map();

  /** `drawByName` has, under each tab's name, a function that fills the panel which it is given. */
  constructor(tabList, drawByName) {
    super();
    for (const [name, draw] of Object.entries(drawByName)) {
      const id = name.toLowerCase();
      const onclick = (event) => this.#openByClick(name, event);
      const button = h("button", { role: "tab", id: `tab-${id}`, "aria-controls": id, onclick }, name);
      const panel = h("section", { role: "tabpanel", id, "aria-labelledby": button.id, tabindex: 0, hidden: true });
      tabList.append(button);
      tabList.parentElement.append(panel);
      this.#tabs.set(name, { button, panel, draw, isStale: true });
    }
    tabList.addEventListener("keydown", (event) => this.#openByKey(event));
  }

  open(wanted) {
    this.current = wanted;
    for (const [name, { button, panel }] of this.#tabs) {
      const isOpen = name === wanted;
      button.setAttribute("aria-selected", isOpen);
      button.tabIndex = isOpen ? 0 : -1;
      panel.hidden = !isOpen;
    }
    this.#drawIfStale();
    this.dispatchEvent(new Event("open"));
  }

  /** Have these tabs drawn again: the open one now, and the others when they are opened. */
  markStale(names) {
    for (const name of names) this.#tabs.get(name).isStale = true;
    this.#drawIfStale();
  }

  #drawIfStale() {
    const tab = this.#tabs.get(this.current);
    if (!tab.isStale) return;
    tab.isStale = false;
    tab.draw(tab.panel);
  }

  /** The panel's own keys then work at once. */
  #openByClick(name, event) {
    this.open(name);
    if (event.detail > 0) this.#tabs.get(name).panel.querySelector("[data-first-stop]")?.focus({ preventScroll: true });
  }

  #openByKey(event) {
    const names = [...this.#tabs.keys()];
    const index = names.indexOf(this.current);
    const nameByKey = {
      ArrowLeft: names[index - 1] ?? names.at(-1),
      ArrowRight: names[index + 1] ?? names[0],
      Home: names[0],
      End: names.at(-1),
    };
    const name = nameByKey[event.key];
    if (!name) return;
    event.preventDefault();
    this.open(name);
    this.#tabs.get(name).button.focus();
  }
}
