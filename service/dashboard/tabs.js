// The views, of which one is shown. A view is drawn when it is first opened after a change.
import { h } from "./elements.js";

export class Tabs {
  #views = new Map();
  #open;

  /** Each of `drawers` fills the panel of its name. */
  constructor(list, drawers) {
    const names = Object.keys(drawers);
    for (const name of names) {
      const id = name.toLowerCase();
      const tab = h("button", { role: "tab", id: `tab-${id}`, "aria-controls": id, onclick: () => this.open(name) }, name);
      const panel = h("section", { role: "tabpanel", id, "aria-labelledby": tab.id, hidden: true });
      list.append(tab);
      list.parentElement.append(panel);
      this.#views.set(name, { tab, panel, draw: drawers[name], stale: true });
    }
    list.addEventListener("keydown", (event) => {
      const place = names.indexOf(this.#open);
      const next = { ArrowLeft: place - 1, ArrowRight: (place + 1) % names.length, Home: 0, End: -1 }[event.key];
      if (next === undefined) return;
      event.preventDefault();
      this.open(names.at(next));
      this.#views.get(this.#open).tab.focus();
    });
  }

  open(wanted) {
    this.#open = wanted;
    for (const [name, { tab, panel }] of this.#views) {
      tab.setAttribute("aria-selected", name === wanted);
      tab.tabIndex = name === wanted ? 0 : -1;
      panel.hidden = name !== wanted;
    }
    const view = this.#views.get(wanted);
    if (!view.stale) return;
    view.stale = false;
    view.draw(view.panel);
  }

  outdate(...names) {
    for (const name of names) this.#views.get(name).stale = true;
    this.open(this.#open);
  }

  get opened() {
    return this.#open;
  }
}
