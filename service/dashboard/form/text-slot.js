// A place in the form for texts, which are pasted, dropped or chosen. The service reads them, however they came.
import { post, randomKey } from "../calls/api.js";
import { inPageWords } from "../calls/page-words.js";
import { fill, h, prose } from "../elements.js";
import { addDropTarget, chooseFileBy } from "../frame/drops.js";
import { describeRows, readingView } from "./reading-view.js";

/** Pasted text is read once the reader has stopped typing for this long. */
const TYPING_PAUSE_MS = 250;
const EMPTY = { text: "", choices: {} };

/**
 * It fires "change", and before that "beforereplace" if what it held goes, and "newtexts" if others come in at once.
 *
 * Its state is one of these, where `choices` says how to read the text or the file:
 *   {text, choices}
 *   {file, id, choices}
 *   {loaded: {name, id, examples, exclude}}, from a saved request
 */
export class TextSlot extends EventTarget {
  state = EMPTY;
  #kind;
  #textBox;
  #fileBox;
  #about;
  #readingBox;
  /** A promise of the service's reading of the present state, once that has been asked for. */
  #reading = null;
  #typingTimer;

  /** `kind` is {title, noun, isTest}. */
  constructor(element, kind) {
    super();
    this.#kind = kind;
    this.#textBox = element.querySelector("textarea");
    this.#fileBox = element.querySelector(".file");
    this.#about = element.querySelector(".about");
    this.#readingBox = element.querySelector(".reading-box");

    const take = (file) => this.#takeFile(file);
    element.append(chooseFileBy(element.querySelector("button"), take));
    addDropTarget({ element, title: kind.title, take, isFilled: () => !this.isEmpty });
    this.#textBox.addEventListener("input", () => this.#takeTypedText());
    this.#textBox.addEventListener("paste", () => {
      const { selectionStart, selectionEnd, value } = this.#textBox;
      if (selectionEnd - selectionStart < value.length) return;
      this.state = { ...this.state, choices: {} }; // they were meant for other text
      this.dispatchEvent(new Event("newtexts"));
    });
  }

  get isEmpty() {
    return this.state.text?.trim() === "";
  }

  get signature() {
    const { text, id, choices, loaded } = this.state;
    return [text, id ?? loaded?.id, choices];
  }

  restore(state = EMPTY) {
    this.#textBox.value = state.text ?? "";
    this.#change(state, 0);
  }

  /**
   * Gives {rows, exclude, file}, or null if it is empty. A row is {text} or {text, label}. `file` is {name, options}
   * if the shell can read the same rows from the reader's own file, and otherwise null.
   */
  async read() {
    if (this.isEmpty) return null;
    const { file } = this.state;
    const { examples, exclude, problem, shell_options: options } = await this.#showReading();
    if (problem) throw new Error(`${this.#kind.title} cannot be read. ${inPageWords(problem)}`);
    const rows = examples.map(({ text, label }) => (label ? { text, label } : { text }));
    return { rows, exclude, file: file && options ? { name: file.name, options } : null };
  }

  #takeTypedText() {
    const text = this.#textBox.value;
    const keepsChoices = text.trim() !== "" && !this.state.isSample;
    this.#change({ text, choices: keepsChoices ? this.state.choices : {} }, TYPING_PAUSE_MS);
  }

  async #takeFile(chosenFile) {
    let file;
    try {
      // A copy, since the browser cannot read a file again once that has been saved anew.
      file = new File([await chosenFile.arrayBuffer()], chosenFile.name);
    } catch {
      const message = `The browser cannot read ${chosenFile.name}. If it is a folder, give a file of it.`;
      fill(this.#readingBox, h("p.notice.error", { role: "alert" }, message));
      return;
    }
    this.#announceReplacing(`Took ${file.name}.`);
    this.dispatchEvent(new Event("newtexts"));
    this.restore({ file, id: randomKey(), choices: {} });
  }

  #announceReplacing(message) {
    if (!this.isEmpty) this.dispatchEvent(new CustomEvent("beforereplace", { detail: message }));
  }

  #change(state, pause) {
    this.state = state;
    this.#reading = null;
    this.#showFile(state.file?.name ?? state.loaded?.name);
    clearTimeout(this.#typingTimer);
    if (this.isEmpty) {
      fill(this.#about);
      fill(this.#readingBox);
    } else {
      // Its errors are shown in the slot.
      this.#typingTimer = setTimeout(() => this.#showReading().catch(() => {}), pause);
    }
    this.dispatchEvent(new Event("change"));
  }

  #showFile(name) {
    this.#textBox.hidden = name !== undefined;
    const onclick = () => {
      this.#announceReplacing(`Removed ${name}.`);
      this.restore();
      this.#textBox.focus();
    };
    const button = h("button.plain", { type: "button", "aria-label": `Remove ${name}`, onclick }, "✕");
    fill(this.#fileBox, name !== undefined && h("div.chip", null, prose("span", name), button));
    if (name !== undefined) fill(this.#about, "Reading…");
  }

  /** Gives the reading of the present state. It is asked for once, unless that call fails. */
  #showReading() {
    const { state } = this;
    this.#reading ??= this.#fetchReading(state).then(
      (reading) => {
        if (this.state === state) this.#draw(reading);
        return reading;
      },
      (error) => {
        if (this.state === state) {
          this.#reading = null;
          this.#draw({ examples: [], problem: error.message });
        }
        throw error;
      },
    );
    return this.#reading;
  }

  async #fetchReading({ text, file, choices, loaded }) {
    if (loaded) return loaded;
    const query = new URLSearchParams({ ...choices, is_test: Boolean(this.#kind.isTest) });
    if (file) query.set("name", file.name);
    return post(`page/texts?${query}`, file ?? new Blob([text]));
  }

  #draw(reading) {
    const choose = (choices) => this.#change({ ...this.state, choices, isSample: false }, 0);
    const focusedName = this.#readingBox.contains(document.activeElement) && document.activeElement.name;
    fill(this.#about, describeRows(reading.examples, this.#kind.noun));
    fill(this.#readingBox, !this.state.loaded && !this.state.isSample && readingView(reading, this.state, choose));
    if (focusedName) this.#readingBox.querySelector(`[name="${focusedName}"]`)?.focus();
  }
}
