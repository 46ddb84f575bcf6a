// Building elements and spelling numbers. A string always becomes text, never markup.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

/**
 * Make an HTML element.
 * @param tag Its name and classes, such as "p.note".
 * @param attributes May be null. Those that are null or false are left out, and `on…` ones are listeners.
 * @param children As for `fill`.
 */
export function h(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  return setUp(document.createElement(name), classes, attributes, children);
}

/** The same as `h`, for an SVG element. */
export function svg(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  return setUp(document.createElementNS(SVG_NAMESPACE, name), classes, attributes, children);
}

function setUp(element, classes, attributes, children) {
  if (classes.length > 0) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) {
      element.addEventListener(name.slice("on".length), value);
    } else if (name === "style") {
      Object.assign(element.style, value); // the page's security policy refuses a style attribute
    } else if (isPresent(value)) {
      element.setAttribute(name, value === true ? "" : value);
    }
  }
  return fill(element, children);
}

/** Replace an element's children. Lists are flattened, and null and false are skipped. */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (isPresent(child)) element.append(child);
  }
  return element;
}

function isPresent(value) {
  return value !== null && value !== undefined && value !== false;
}

/** An element that holds a user's text. Naming its language gives Chinese the right forms of its characters. */
export function prose(tag, text) {
  const hasHan = /\p{sc=Han}/u.test(text);
  const isJapanese = /[\p{sc=Hiragana}\p{sc=Katakana}]/u.test(text);
  return h(tag, { dir: "auto", lang: hasHan && !isJapanese ? "zh" : null }, text);
}

/** A titled box. `about` is a line under the title, or null. */
export function card(title, about, ...children) {
  return h("section.card", null, h("h3", null, title), about && h("p.about", null, about), children);
}

export function warning(text) {
  return h("p.notice.warning", null, text);
}

/** Such as "1,235". */
export function number(value) {
  return Math.round(value).toLocaleString("en");
}

/** Such as "1 row" or "2,000 rows". */
export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Such as "1.2M". */
export function compact(value) {
  return value.toLocaleString("en", { notation: "compact" });
}

/** Such as "25%". A share that would round to zero is "<1%". */
export function percent(share) {
  if (share > 0 && share < 0.005) return "<1%";
  return `${Math.round(100 * share)}%`;
}

/**
 * Make a function from a source's path to a short name for it.
 * The name lacks the suffixes that all sources share, and has folders only if those tell the sources apart.
 */
export function shortener(sources) {
  const paths = sources.map((source) => source.split("/"));
  let names = paths.map((parts) => parts.at(-1));
  if (new Set(names).size < sources.length) {
    names = withoutSharedStart(paths).map((parts) => parts.join("/"));
  }
  const suffixesFirst = names.map((name) => name.split(".").reverse());
  const shortNames = withoutSharedStart(suffixesFirst).map((parts) => parts.reverse().join("."));
  const bySource = new Map(sources.map((source, place) => [source, shortNames[place]]));
  return (source) => bySource.get(source) || source;
}

/** Drop the leading items that all the lists have in common, but never a list's last item. */
function withoutSharedStart(lists) {
  if (lists.length === 0) return [];
  const isShared = (place) => lists.every((list) => place < list.length - 1 && list[place] === lists[0][place]);
  let shared = 0;
  while (isShared(shared)) shared += 1;
  return lists.map((list) => list.slice(shared));
}
