// The form's options, and the list of those filters that are active, which stays in sight when their panel is closed.
import { counted, fill, h, prose } from "../elements.js";
import { SourcePicker } from "./source-picker.js";

const DEFAULT_SIZE = "1000";
/** The fields of a request that have a control with the same id, each with the value at which it is left out. */
const DEFAULTS = {
  mode: "",
  teacher: "",
  rerank: "",
  dedupe: "near-copies",
  shares: "examples",
  min_words: "",
  max_words: "",
  where: "",
  size: "",
};
const FILTER_WORDS = {
  min_words: (value) => `at least ${counted(Number(value), "word")}`,
  max_words: (value) => `at most ${counted(Number(value), "word")}`,
  dedupe: (value) => (value === "off" ? "copies kept" : "near-copies kept"),
  shares: () => "equal label shares",
  where: (value) => value,
};

const byId = (id) => document.getElementById(id);

/** It fires "change". */
export class RequestOptions extends EventTarget {
  #sources = new SourcePicker(byId("sources"), byId("all-sources"));
  /** The fields of a loaded request for which the form has no control. They are sent as they came. */
  #others = {};
  /** Null until `offer` is called. */
  #service = null;

  constructor() {
    super();
    for (const name of Object.keys(DEFAULTS)) byId(name).addEventListener("input", () => this.#changed());
    this.#sources.addEventListener("change", () => this.#changed());
  }

  get state() {
    const values = Object.fromEntries(Object.keys(DEFAULTS).map((name) => [name, this.#valueOf(name)]));
    return { values, skippedSources: this.#sources.skipped, others: this.#others };
  }

  get signature() {
    return JSON.stringify(this.state);
  }

  restore({ values, skippedSources, others } = { values: { size: DEFAULT_SIZE }, skippedSources: [], others: {} }) {
    this.#others = others;
    this.#sources.skipped = skippedSources;
    this.#fillControls({ ...DEFAULTS, ...values });
    this.#changed();
  }

  /** Take the options of a request. It needs the service's sources. */
  takeFrom(fields) {
    const others = { ...fields };
    const values = {};
    for (const name of Object.keys(DEFAULTS)) {
      const needsSeveralControls = name === "where" && fields.where?.length > 1;
      if (!(name in fields) || needsSeveralControls) continue;
      values[name] = String(fields[name]);
      delete others[name];
    }
    const skippedSources = this.#sources.skippedBy(fields);
    if (skippedSources) {
      delete others.source;
      delete others.skip_source;
    }
    this.restore({ values, skippedSources: skippedSources ?? [], others });
  }

  /** Offer the modes, teachers, rerankers, sources and fields that this service has. */
  offer(service) {
    const { values } = this.state;
    this.#service = service;
    this.#sources.offer(service.bank);
    this.#fillControls(values);
    byId("about-models").textContent = aboutModels(service);
    if (service.bank.fields.length > 0) byId("where").placeholder = `${service.bank.fields[0]}=…`;
    this.#draw();
  }

  setMode(name) {
    byId("mode").value = name;
    if (!this.#chosenMode().has_label_shares) byId("shares").value = DEFAULTS.shares;
    this.#changed();
  }

  /** The fields of the request that do not have their defaults. */
  read() {
    const fields = { ...this.#others };
    const isSizedOtherwise = "tokens" in fields || "neighbours" in fields;
    for (const [name, defaultValue] of Object.entries(DEFAULTS)) {
      const control = byId(name);
      const value = this.#valueOf(name);
      if (!control.checkValidity() || (name === "size" && value === "" && !isSizedOtherwise)) {
        throw new Error(`${control.labels[0].textContent.trim()} must be a whole number, 1 or more.`);
      }
      if (value !== defaultValue) fields[name] = control.type === "number" ? control.valueAsNumber : value;
    }
    if ("neighbours" in fields) fields.mode = byId("mode").value; // since they have another default
    if (typeof fields.where === "string") fields.where = [...(this.#others.where ?? []), fields.where];
    return { ...fields, ...this.#sources.read(this.#others) };
  }

  #valueOf(name) {
    const value = byId(name).value.trim();
    return name === "mode" && value === this.#service?.default_mode ? DEFAULTS.mode : value;
  }

  #chosenMode() {
    return this.#service?.modes.find((mode) => mode.name === byId("mode").value);
  }

  #fillControls(values) {
    const service = this.#service;
    const mode = values.mode || (service?.default_mode ?? "");
    fillMenu(byId("mode"), service?.modes.map(({ name }) => name) ?? [], mode);
    fillMenu(byId("teacher"), ["", ...(service?.teachers ?? [])], values.teacher);
    fillMenu(byId("rerank"), ["", ...(service?.rerankers ?? [])], values.rerank);
    for (const [name, value] of Object.entries({ ...values, mode })) byId(name).value = value;
    byId("where").parentElement.hidden = !service?.bank.fields.length && values.where === "";
  }

  #changed() {
    this.#draw();
    this.dispatchEvent(new Event("change"));
  }

  #draw() {
    byId("about-mode").textContent = this.#chosenMode()?.description ?? "";
    const items = this.#activeFilters().map(({ words, remove }) => {
      const onclick = () => {
        remove();
        this.#changed();
        byId("select").focus();
      };
      const button = h("button.plain", { type: "button", "aria-label": `Remove: ${words}`, onclick }, "✕");
      return h("li.chip", { title: words }, prose("span", words), button);
    });
    fill(byId("active-filters"), items).hidden = items.length === 0;
  }

  /** Each is {words, remove()}. */
  #activeFilters() {
    const filters = [];
    for (const [name, describe] of Object.entries(FILTER_WORDS)) {
      const value = this.#valueOf(name);
      const remove = () => (byId(name).value = DEFAULTS[name]);
      if (value !== DEFAULTS[name]) filters.push({ words: describe(value), remove });
    }
    const skippedCount = this.#sources.skipped.length;
    if (skippedCount > 0) {
      const remove = () => (this.#sources.skipped = []);
      filters.push({ words: `${counted(skippedCount, "source")} left out`, remove });
    }
    for (const [name, value] of Object.entries(this.#others)) {
      const { [name]: _, ...rest } = this.#others;
      filters.push({ words: `${name.replaceAll("_", " ")}: ${value}`, remove: () => (this.#others = rest) });
    }
    return filters;
  }
}

/** A name that was kept or loaded stays in the menu even if the service lacks it, and selecting then says so. */
function fillMenu(menu, names, chosen) {
  const options = [...new Set([...names, chosen])].map((name) => h("option", { value: name }, name || "none"));
  fill(menu, options).disabled = options.length === 1;
}

function aboutModels({ teachers, rerankers }) {
  const lacking = [teachers.length === 0 && "teacher", rerankers.length === 0 && "reranker"].filter(Boolean);
  return lacking.length === 0 ? "" : `This service offers no ${lacking.join(" or ")}.`;
}
