// The Label tab: the service's labelling projects, a way to start one, and the one that is open.
import { get } from "../calls/api.js";
import { card, counted, h, warning } from "../elements.js";
import { emptyState, load } from "../frame/states.js";
import { unsentCount } from "./outbox.js";
import { projectView } from "./project-view.js";
import { startCard } from "./start-card.js";

/** The open project is in the page's address, so that a reload returns to it and a link leads a second person there. */
const ADDRESS = /^#label\/([\w-]+)$/;

export function addressNamesProject() {
  return ADDRESS.test(location.hash);
}

export class LabelView {
  #panel;
  #form;
  #getService;

  /** `getService` gives a promise of the service's info. */
  constructor(panel, form, getService) {
    this.#panel = panel;
    this.#form = form;
    this.#getService = getService;
    const name = ADDRESS.exec(location.hash)?.[1];
    if (name) this.#open(name);
    else this.#list();
  }

  #list() {
    history.replaceState(null, "", location.pathname + location.search);
    load(this.#panel, "Listing the projects…", async (signal) => {
      const [{ projects, can_start: canStart }] = await Promise.all([get("v1/labelling", signal), this.#getService()]);
      if (!canStart) {
        const advice = "Whoever runs it can give it a folder for them, with sentsift serve --projects DIR.";
        return emptyState("This service keeps no labelling projects", advice);
      }
      const title = h("h2", null, "Find every row of a kind");
      const about = "Answer a few well-chosen rows. The search learns as you go, and tells you when to stop.";
      const cards = [this.#projectsCard(projects), startCard(this.#form, projects, (name) => this.#open(name))];
      return h("div.report", null, h("div", null, title, h("p.quiet", null, about)), h("div.cards", null, cards));
    });
  }

  #projectsCard(names) {
    const items = names.map((name) => h("li", null, h("button", { onclick: () => this.#open(name) }, name)));
    const about = names.length > 0 ? "Their answers are on the service, for anyone to go on." : "There are none yet.";
    const unsent = unsentCount() > 0 && warning(`This browser has yet to send ${counted(unsentCount(), "answer")}.`);
    return card("Projects", about, unsent, h("ul.projects", null, items));
  }

  #open(name) {
    history.replaceState(null, "", `#label/${name}`);
    const makeContent = async (signal) => {
      const [outline, { bank }] = await Promise.all([get(`v1/labelling/${name}`, signal), this.#getService()]);
      return projectView({ name, labels: outline.labels }, bank, () => this.#list(), signal);
    };
    // The list is the way out if there is no such project.
    load(this.#panel, "Opening the project…", makeContent, { takesFocus: true, retry: () => this.#list() });
  }
}
