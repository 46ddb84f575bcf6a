// The labels to answer with: a key for each if they are few, and otherwise a search box.
//
// Either kind has an `element`, `show(row)`, and `actionFor(key)`, which gives what a key does, or null.
import { fill, h, percent, prose } from "../elements.js";

const OTHER = "other";
const MAX_KEYED_LABELS = 9;

/** `onChoice` is given the label that the reader picks. */
export function labelChoices(labels, onChoice) {
  return labels.length <= MAX_KEYED_LABELS ? new LabelKeys(labels, onChoice) : new LabelSearch(labels, onChoice);
}

function aboutSuggestion(row) {
  return `suggested, ${percent(row.confidence)} sure`;
}

class LabelKeys {
  #labelByKey;
  #buttonByLabel = new Map();
  #suggestionLine = h("p.about");
  #onChoice;
  #row;

  constructor(labels, onChoice) {
    this.#onChoice = onChoice;
    this.#labelByKey = new Map([...labels.map((label, place) => [String(place + 1), label]), ["0", OTHER]]);
    for (const [key, label] of this.#labelByKey) {
      const onclick = (event) => event.detail <= 1 && onChoice(label); // a double click would answer two rows
      this.#buttonByLabel.set(label, h("button.choice", { onclick }, h("kbd", null, key), prose("span", label)));
    }
    const buttons = h("div.buttons", null, [...this.#buttonByLabel.values()]);
    this.element = h("div.choices", null, buttons, this.#suggestionLine);
  }

  show(row) {
    this.#row = row;
    for (const [label, button] of this.#buttonByLabel) button.classList.toggle("suggested", label === row?.suggestion);
    const words = row && [" takes ", prose("strong", row.suggestion), `: ${aboutSuggestion(row)}`];
    fill(this.#suggestionLine, h("kbd", null, "Enter"), words);
  }

  actionFor(key) {
    const label = key === "Enter" ? this.#row?.suggestion : this.#labelByKey.get(key);
    return label === undefined ? null : () => this.#onChoice(label);
  }
}

class LabelSearch {
  #labels;
  #onChoice;
  #list = h("ul.matches", { role: "listbox", id: "label-matches", "aria-label": "Labels" });
  #matches = [];
  #place = 0;
  #row;

  constructor(labels, onChoice) {
    this.#labels = [OTHER, ...labels];
    this.#onChoice = onChoice;
    this.searchBox = h("input", {
      role: "combobox",
      "aria-label": "Find a label",
      "aria-controls": this.#list.id,
      "aria-expanded": "true",
      placeholder: "Type to find a label. Enter takes the one that is lit.",
      autocomplete: "off",
      oninput: () => this.#search(),
    });
    this.element = h("div.choices", null, this.searchBox, this.#list);
  }

  show(row) {
    this.#row = row;
    this.searchBox.value = "";
    this.#search();
  }

  actionFor(key) {
    if (key === "ArrowDown") return () => this.#light(this.#place + 1);
    if (key === "ArrowUp") return () => this.#light(this.#place - 1);
    return key === "Enter" && this.#matches.length > 0 ? () => this.#onChoice(this.#matches[this.#place]) : null;
  }

  /** The labels that hold every typed word. One that was typed in full comes first, and then the suggestion. */
  #search() {
    const typed = plain(this.searchBox.value);
    const rank = (label) => {
      if (plain(label) === typed) return 0;
      if (label === this.#row?.suggestion) return 1;
      return plain(label).startsWith(typed) ? 2 : 3;
    };
    const matches = this.#labels.filter((label) => typed.split(" ").every((word) => plain(label).includes(word)));
    this.#matches = matches.sort((one, other) => rank(one) - rank(other));
    fill(this.#list, this.#matches.map((label, place) => this.#option(label, place)));
    this.#light(0);
  }

  #option(label, place) {
    const note = label === this.#row?.suggestion && h("span.count", null, aboutSuggestion(this.#row));
    const onclick = (event) => event.detail <= 1 && this.#onChoice(label);
    return h("li", { role: "option", id: `label-match-${place}`, onclick }, prose("span", label), note);
  }

  #light(place) {
    this.#place = Math.max(0, Math.min(place, this.#matches.length - 1));
    const lit = this.#list.children[this.#place];
    this.#list.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
    lit?.setAttribute("aria-selected", "true");
    this.searchBox.setAttribute("aria-activedescendant", lit?.id ?? "");
    if (this.#place === 0) this.#list.scrollTop = 0;
    else lit.scrollIntoView({ block: "nearest" });
  }
}

function plain(text) {
  return text.toLowerCase().replace(/[\s_-]+/g, " ").trim();
}
