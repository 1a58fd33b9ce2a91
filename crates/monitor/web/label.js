// The words on a node's box. What must be cut loses its middle: values and numbers stand at the end.

/** @import { Port, TreeNode } from "./api.js" */

const TITLE_LETTERS = 16;
const MAX_LETTERS = 32;
const DETAIL_LINES = 5;

/** @param {string} text */
function lettersOf(text) {
  const ends = text.length > 400 ? text.slice(0, 200) + text.slice(-200) : text;
  return [...ends.replace(/\s+/g, " ")];
}

/** @param {string} text */
function shorten(text, most = MAX_LETTERS) {
  const letters = lettersOf(text);
  if (letters.length <= most) return letters.join("");
  const head = Math.floor((most - 1) / 2);
  return [...letters.slice(0, head), "…", ...letters.slice(head + 1 - most)].join("");
}

/**
 * Breaks a long text between the two words nearest its middle, to keep boxes narrow.
 * @param {string} text
 * @param {number} most What fits on one line.
 */
function wrap(text, most) {
  const middle = text.length / 2;
  const [split] = [...text.matchAll(/(?<=[a-z0-9])(?=[A-Z])|(?<=[\s_;-])(?=.)/g)]
    .map(({ index }) => index)
    .sort((a, b) => Math.abs(a - middle) - Math.abs(b - middle));
  const lines = split && text.length > most ? [text.slice(0, split), text.slice(split)] : [text];
  return lines.map((line) => shorten(line));
}

/** @param {[string, string]} port */
function portLines([key, value]) {
  if (key === "code") return wrap(value.trim(), MAX_LETTERS);
  const line = `${key}=${value}`;
  return line.length <= MAX_LETTERS ? [shorten(line)] : [shorten(`${key}=`), shorten(` ${value}`)];
}

/**
 * @param {TreeNode} node
 * @param {Port[]} ports Of its model. A port that has its default says nothing.
 */
export function labelOf(node, ports) {
  const given = node.attributes.filter(
    ([key, value]) => !ports.some((port) => port.name === key && port.default === value),
  );
  // Literals come first, since they tell one node from another.
  given.sort(([, a], [, b]) => Number(a.startsWith("{")) - Number(b.startsWith("{")));
  const parts = [...(node.name === node.id ? [] : [shorten(node.id)]), ...given.flatMap(portLines)];
  const lines = /** @type {string[]} */ ([]);
  for (const part of parts) {
    const joined = `${lines.at(-1)}  ${part}`;
    if (lines.length > 0 && joined.length <= MAX_LETTERS) lines[lines.length - 1] = joined;
    else lines.push(part);
  }
  if (lines.length > DETAIL_LINES) lines.splice(DETAIL_LINES - 1, Infinity, "…");
  return { title: wrap(node.name, TITLE_LETTERS), details: lines };
}
