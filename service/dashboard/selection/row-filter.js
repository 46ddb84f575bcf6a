// The controls above the list, which narrow its rows to one label, and to those that hold a text.
import { h, number, prose } from "../elements.js";
import { labelOf } from "./preview.js";

/** With more labels than this, a menu takes the place of the buttons. */
const MAX_LABEL_BUTTONS = 8;

export class RowFilter {
  /** Each is {label, rows}. The first has all rows, and null as its label. */
  #groups;
  #chosenGroup;
  #onChange;
  #searchBox = h("input", { type: "search", placeholder: "Find in these rows", "aria-label": "Find in these rows" });

  /** `onChange` is given the rows that pass, whenever the reader changes a control. */
  constructor(rows, onChange) {
    this.#groups = [{ label: null, rows }];
    for (const [label, itsRows] of Map.groupBy(rows, labelOf)) {
      if (label) this.#groups.push({ label, rows: itsRows });
    }
    this.#chosenGroup = this.#groups[0];
    this.#onChange = onChange;
    this.#searchBox.addEventListener("input", () => this.#apply());
    this.element = h("div.narrowing", null, this.#labelControls(), this.#searchBox);
  }

  #labelControls() {
    const labelCount = this.#groups.length - 1;
    if (labelCount === 0) return null;
    return labelCount <= MAX_LABEL_BUTTONS ? this.#labelButtons() : this.#labelMenu();
  }

  #labelButtons() {
    const buttons = this.#groups.map((group) => {
      const onclick = (event) => {
        for (const button of buttons) button.setAttribute("aria-pressed", button === event.currentTarget);
        this.#choose(group);
      };
      const attributes = { "aria-pressed": String(group === this.#chosenGroup), onclick };
      const count = h("span.count", null, number(group.rows.length));
      return h("button.pill", attributes, prose("span", group.label ?? "All"), count);
    });
    return buttons;
  }

  #labelMenu() {
    const option = ({ label, rows }) => h("option", null, `${label ?? "All labels"} (${number(rows.length)})`);
    const onchange = (event) => this.#choose(this.#groups[event.target.selectedIndex]);
    return h("select", { "aria-label": "Label", onchange }, this.#groups.map(option));
  }

  #choose(group) {
    this.#chosenGroup = group;
    this.#apply();
  }

  #apply() {
    const sought = this.#searchBox.value.toLowerCase();
    this.#onChange(this.#chosenGroup.rows.filter((row) => row.text.toLowerCase().includes(sought)));
  }
}
