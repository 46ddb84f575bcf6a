// The form, from which a request is read. Its controls are in index.html.
import { counted } from "../elements.js";
import { Marks } from "./marks.js";
import { RequestOptions } from "./options.js";
import { TextSlot } from "./text-slot.js";

const byId = (id) => document.getElementById(id);

/**
 * It fires "change" whenever its request may have changed, and "beforereplace" before some of the reader's work is
 * replaced, with words for that as the event's detail.
 */
export class RequestForm extends EventTarget {
  element = byId("request");
  examples = new TextSlot(byId("examples"), { title: "The examples", noun: "example" });
  test = new TextSlot(byId("test-set"), { title: "The test set", noun: "test text", isTest: true });
  options = new RequestOptions();
  marks = new Marks(byId("marks"));
  /** Each fires "change", and has a `state` that its `restore` takes. Given none, that empties it. */
  parts = { examples: this.examples, test: this.test, options: this.options, marks: this.marks };

  constructor() {
    super();
    for (const part of Object.values(this.parts)) part.addEventListener("change", () => this.#changed());
    for (const slot of [this.examples, this.test]) {
      slot.addEventListener("beforereplace", (event) => this.#announceReplacing(event.detail));
    }
    this.examples.addEventListener("newtexts", () => this.#offerToClearMarks());
  }

  get isEmpty() {
    return this.examples.isEmpty && this.test.isEmpty && this.marks.size === 0;
  }

  /** It differs whenever the request does, but for the marks, which are given while the rows are being read. */
  get signature() {
    return JSON.stringify([this.examples.signature, this.test.signature, this.options.signature]);
  }

  /** Put a sample in place of the examples, unless the reader would rather keep their own. Tells whether it did. */
  takeSample(texts) {
    const hasOwnWork = !(this.examples.isEmpty || this.examples.state.isSample) || this.marks.size > 0;
    if (hasOwnWork) {
      if (!confirm("Replace your examples and marks with a sample?")) return false;
      this.#announceReplacing("Took a sample.");
    }
    // A tab or a line break in a text would be read as the start of a label, or of another example.
    const text = texts.map((line) => line.replace(/\s+/g, " ")).join("\n");
    this.examples.restore({ text, choices: { format: "text" }, isSample: true });
    this.marks.restore();
    return true;
  }

  /**
   * Gives {request, examples, test, signature}. The request leaves out its defaults. The next two are what
   * `TextSlot.read` gives, and `test` is null if there is none.
   */
  async read() {
    if (this.examples.isEmpty) {
      throw new Error("There are no examples yet. Paste a few sentences of your task, or drop a file.");
    }
    const { signature } = this;
    const options = this.options.read();
    const [examples, test] = await Promise.all([this.examples.read(), this.test.read()]);
    const lists = { like: this.marks.texts("like"), unlike: this.marks.texts("unlike"), exclude: test?.exclude ?? [] };
    const filledLists = Object.fromEntries(Object.entries(lists).filter(([, list]) => list.length > 0));
    return { request: { examples: examples.rows, ...options, ...filledLists }, examples, test, signature };
  }

  showError(error) {
    byId("form-error").textContent = error.message;
    byId("form-error").hidden = false;
  }

  #announceReplacing(message) {
    this.dispatchEvent(new CustomEvent("beforereplace", { detail: message }));
  }

  #offerToClearMarks() {
    if (this.marks.size === 0) return;
    const question = `Clear the ${counted(this.marks.size, "mark")} that you gave for the earlier examples?`;
    if (confirm(question)) this.marks.restore();
  }

  #changed() {
    const markCount = this.marks.size;
    byId("form-error").hidden = true;
    byId("select").textContent = markCount > 0 ? `Select again with ${counted(markCount, "mark")}` : "Select";
    this.dispatchEvent(new Event("change"));
  }
}
