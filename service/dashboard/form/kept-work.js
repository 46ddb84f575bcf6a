// Keeping the form's contents: across a reload, in a file, and for undoing what has replaced them.
import { post, randomKey } from "../calls/api.js";
import { fill, h, prose } from "../elements.js";
import { saveBlob } from "../frame/downloads.js";
import { addDropTarget, chooseFileBy } from "../frame/drops.js";
import { keep, kept } from "./browser-store.js";

/** It goes up when a part's state changes its shape, and `#follow` must then convert the older ones. */
const STATE_VERSION = 1;
const NOT_KEPT = "The browser cannot keep your work for a reload. Press “Save request” before you leave.";

const byId = (id) => document.getElementById(id);

export class KeptWork {
  #form;
  #getService;
  #undoBox = byId("undo");

  /** `getService` gives a promise of the service's info. */
  constructor(form, getService) {
    this.#form = form;
    this.#getService = getService;
    for (const [name, part] of Object.entries(form.parts)) this.#follow(name, part);
    form.addEventListener("beforereplace", (event) => this.#offerUndo(event.detail));
    form.element.addEventListener("input", () => fill(this.#undoBox)); // or it would undo what came later too

    const loadFile = (file) => this.#showingError(() => this.load(file, file.name));
    byId("save-work").addEventListener("click", () => this.#showingError(() => this.#save()));
    byId("load-work").after(chooseFileBy(byId("load-work"), loadFile));
    byId("clear-work").addEventListener("click", () => this.#clear());
    addDropTarget({ title: "A saved request or manifest", take: loadFile, isFilled: () => !form.isEmpty });
  }

  /** Put a saved request in the form, or the request of an export's manifest. Either is a Blob or a Response. */
  async load(file, name) {
    const saved = await file.text().then(JSON.parse).catch(() => null);
    const fields = saved?.format === "sentsift-selection" ? saved.request : saved;
    if (!Array.isArray(fields?.examples)) {
      throw new Error(`${name} is no saved request, and no export's manifest. Choose one of those.`);
    }
    const { examples, exclude = [], like = [], unlike = [], ...options } = await post("page/request", fields);
    await this.#getService();

    this.#offerUndo(`Loaded ${name}.`);
    const loaded = { name, id: randomKey() };
    const tested = exclude.map((text) => ({ text }));
    this.#form.examples.restore({ loaded: { ...loaded, examples } });
    this.#form.test.restore(exclude.length > 0 ? { loaded: { ...loaded, examples: tested, exclude } } : undefined);
    this.#form.marks.restore([...like.map((text) => [text, "like"]), ...unlike.map((text) => [text, "unlike"])]);
    this.#form.options.takeFrom(options);
  }

  /** Restore a part, unless the reader is quicker, and from then on store each of its changes. */
  async #follow(name, part) {
    let hasChanged = false;
    part.addEventListener("change", () => {
      hasChanged = true;
      keep(name, { version: STATE_VERSION, state: part.state }).catch(() => this.#form.showError(new Error(NOT_KEPT)));
    });
    const stored = await kept(name).catch(() => undefined);
    if (stored?.version === STATE_VERSION && !hasChanged) part.restore(stored.state);
  }

  async #save() {
    const { request } = await this.#form.read();
    saveBlob(new Blob([JSON.stringify(request, null, 1)]), "request.json");
  }

  #clear() {
    this.#offerUndo("Cleared the form.");
    for (const part of Object.values(this.#form.parts)) part.restore();
  }

  #offerUndo(message) {
    const states = Object.values(this.#form.parts).map((part) => [part, part.state]);
    const undo = () => {
      for (const [part, state] of states) part.restore(state);
      fill(this.#undoBox);
      byId("select").focus();
    };
    const button = h("button.plain", { type: "button", onclick: undo }, "Undo");
    fill(this.#undoBox, h("div.chip", null, prose("span", message), button));
  }

  async #showingError(action) {
    try {
      await action();
    } catch (error) {
      this.#form.showError(error);
    }
  }
}
