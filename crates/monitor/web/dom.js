// Text reaches the page only as text nodes, so nothing in a tree can become markup.

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function typed(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no #${id}`);
  return found;
}

/** @param {string} id */
export function byId(id) {
  return typed(id, HTMLElement);
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function element(tag, className, ...children) {
  const created = document.createElement(tag);
  created.className = className;
  created.append(...children);
  return created;
}

/**
 * Replaces only the children that differ, so that a selection or a click survives an update.
 * @param {Element} parent
 * @param {Node[]} children
 */
export function reconcile(parent, children) {
  const old = [...parent.childNodes];
  children.forEach((child, index) => {
    if (index >= old.length) parent.append(child);
    else if (!child.isEqualNode(old[index])) old[index].replaceWith(child);
  });
  old.slice(children.length).forEach((extra) => extra.remove());
}

/**
 * @param {string} id
 * @param {string} text
 */
export function setText(id, text) {
  reconcile(byId(id), [document.createTextNode(text)]);
}

/**
 * A button whose meaning is in its data; `onChoice` handles it.
 * @param {string} text
 * @param {Record<string, number | string>} data
 */
export function link(text, data) {
  const button = element("button", "link", text);
  for (const [name, value] of Object.entries(data)) button.dataset[name] = `${value}`;
  return button;
}

/**
 * Handles the links and rows in `parent`. A mouse chooses on the press, because a live list may
 * have moved on by the release.
 * @param {HTMLElement} parent
 * @param {(data: DOMStringMap) => void} choose
 */
export function onChoice(parent, choose) {
  let pressed = false;
  /** @param {Event} event */
  const handle = ({ target }) => {
    const chosen = target instanceof Element && target.closest(".link, tr[data-event]");
    if (chosen instanceof HTMLElement) choose(chosen.dataset);
  };
  parent.addEventListener("pointerdown", (event) => {
    pressed = event.pointerType === "mouse" && event.button === 0;
    if (pressed) handle(event);
  });
  parent.addEventListener("click", (event) => {
    if (!pressed || event.detail === 0) handle(event);
  });
}

/**
 * Cut to milliseconds, as in a text log.
 * @param {number} microseconds
 */
export function seconds(microseconds) {
  return (Math.floor(microseconds / 1000) / 1000).toFixed(3);
}

/**
 * How many items come before the first for which `isBefore` is false.
 * @param {number} length
 * @param {(at: number) => boolean} isBefore
 */
export function partition(length, isBefore) {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}
