// Starting a labelling project, from the form's examples or from label names.
import { send } from "../calls/api.js";
import { card, h } from "../elements.js";
import { actionButton } from "../frame/actions.js";

const PROJECT_NAME = /^[A-Za-z0-9][\w-]{0,63}$/;
/** A label, and perhaps its description after a tab, or after a colon and a space. */
const NAMED_LABEL = /^(.*?)(?:(?:\t|: |：)(.*))?$/s;

/** `onStart` is given the name of the new project. */
export function startCard(form, takenNames, onStart) {
  const nameBox = h("input", { placeholder: "lost-cards", spellcheck: "false" });
  const placeholder = "sports: games and athletes\nbusiness: companies and markets";
  const labelsBox = h("textarea", { rows: 4, dir: "auto", placeholder });
  const errorBox = h("div", { role: "alert" });

  async function start(readPlan) {
    const name = nameBox.value.trim();
    if (!PROJECT_NAME.test(name)) throw new Error("Give the project a name of Latin letters, digits and dashes.");
    if (takenNames.includes(name)) throw new Error(`There is a project ${name} already. Open it, or rename yours.`);
    const test = await form.test.read();
    await send(`v1/labelling/${name}`, { ...(await readPlan()), exclude: test?.exclude ?? [] }, { method: "PUT" });
    onStart(name);
  }

  const fromExamples = async () => ({ examples: await examplesOf(form) });
  const fromNames = () => ({ label_names: labelNames(labelsBox.value) });
  return card(
    "A new project",
    "It searches the whole bank, without the form's filters, and keeps out the form's test set. "
      + "Rows marked bad are examples of “other”. Those marked good count only if there is one label.",
    h("label", null, "Project name", nameBox),
    actionButton("button.primary", "Start from the examples", () => start(fromExamples), errorBox),
    h("label", null, "Or label names, one a line", labelsBox),
    actionButton("button", "Start from these names", () => start(fromNames), errorBox),
    errorBox,
  );
}

/** A row that is marked bad is an example of "other". One that is marked good has a label only if there is just one. */
async function examplesOf(form) {
  if (form.examples.isEmpty) throw new Error("There are no examples yet. Paste some in, or give label names.");
  const { rows } = await form.examples.read();
  const labels = new Set(rows.map((row) => row.label));
  const liked = labels.size === 1 ? form.marks.texts("like").map((text) => ({ ...rows[0], text })) : [];
  return [...rows, ...liked, ...form.marks.texts("unlike").map((text) => ({ text, label: "other" }))];
}

function labelNames(typed) {
  const lines = typed.split("\n").filter((line) => line.trim() !== "");
  if (lines.length === 0) throw new Error("There are no label names yet. Type one a line.");
  const pairs = lines.map((line) => NAMED_LABEL.exec(line.trim()));
  return Object.fromEntries(pairs.map(([, label, description = ""]) => [label.trim(), description.trim()]));
}
