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

/** @param {number} microseconds */
export function seconds(microseconds) {
  return (microseconds / 1e6).toFixed(3);
}
