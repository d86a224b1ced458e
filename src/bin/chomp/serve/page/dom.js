// Making and finding elements. Strings always become text, never markup.

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`The page has no #${id}.`);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** One of the symbols in index.html. @param {string} name */
export function icon(name) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const use = document.createElementNS(svg.namespaceURI, "use");
  use.setAttribute("href", `#icon-${name}`);
  svg.setAttribute("class", name);
  svg.setAttribute("aria-hidden", "true");
  svg.append(use);
  return svg;
}

/**
 * Replaces a list's items, and keeps the focus in it if it was there.
 * @param {HTMLElement} list
 * @param {HTMLElement[]} items
 */
export function refill(list, items) {
  const focused = list.contains(document.activeElement);
  list.replaceChildren(...items);
  if (!focused) return;
  const heir = list.querySelector("[aria-current]") ?? list.querySelector("button");
  (heir instanceof HTMLElement ? heir : list).focus({ preventScroll: true });
}

/**
 * Scrolls a container, and not the whole page, until an element in it shows.
 * @param {HTMLElement} box
 * @param {Element} element
 */
export function reveal(box, element) {
  const margin = 36;
  const outer = box.getBoundingClientRect();
  const inner = element.getBoundingClientRect();
  box.scrollBy(
    Math.min(inner.left - outer.left - margin, 0) || Math.max(inner.right - outer.right + margin, 0),
    Math.min(inner.top - outer.top - margin, 0) || Math.max(inner.bottom - outer.bottom + margin, 0),
  );
}
