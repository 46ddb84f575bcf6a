// Building elements and spelling numbers. A string always becomes text, never markup.

/** An element such as "p.note". Attributes that are null or false are left out; `on…` ones are listeners. */
export function h(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  return filled(document.createElement(name), classes, attributes, children);
}

export function svg(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  return filled(document.createElementNS("http://www.w3.org/2000/svg", name), classes, attributes, children);
}

function filled(element, classes, attributes, children) {
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replace an element's children. Lists are flattened, and null and false are skipped. */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child != null && child !== false) element.append(child);
  return element;
}

/** A user's text. Naming its language gives Chinese the right forms of its characters. */
export function prose(tag, text) {
  const chinese = /\p{sc=Han}/u.test(text) && !/[\p{sc=Hiragana}\p{sc=Katakana}]/u.test(text);
  return h(tag, { dir: "auto", lang: chinese ? "zh" : null }, text);
}

export const number = (value) => Math.round(value).toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const compact = (value) => value.toLocaleString("en", { notation: "compact" });
export const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);

/** A function from a source to its name, without shared suffixes, and without folders unless those tell them apart. */
export function shortener(sources) {
  const trimmed = (lists) => {
    let shared = 0;
    while (lists.length && lists.every((list) => shared < list.length - 1 && list[shared] === lists[0][shared])) shared++;
    return lists.map((list) => list.slice(shared));
  };
  const paths = sources.map((source) => source.split("/")), files = paths.map((parts) => parts.at(-1));
  const tails = new Set(files).size === sources.length ? files : trimmed(paths).map((parts) => parts.join("/"));
  const names = trimmed(tails.map((tail) => tail.split(".").reverse())).map((parts) => parts.reverse().join("."));
  const short = new Map(sources.map((source, place) => [source, names[place]]));
  return (source) => short.get(source) || source;
}

export function card(title, about, ...children) {
  return h("section.card", null, h("h3", null, title), about && h("p.about", null, about), children);
}

export const warning = (text) => h("p.notice.warning", null, text);
