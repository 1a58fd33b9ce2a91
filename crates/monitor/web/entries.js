// Which entry a name means in a subtree, and how its value and its writer read.

import { element, link } from "./dom.js";

/**
 * @import { Outline, Value } from "./api.js"
 * @import { Run } from "./run.js"
 * @typedef {{scope: number, key: string}} Place
 */

/** By the number that stands in the place of a node, from -1 down. */
const OTHER_WRITERS = ["from outside the tree", "from the viewer", ""];

/**
 * The key in a port's text, if it is `{key}`.
 * @param {string} port
 * @param {string} text
 */
export function keyOf(port, text) {
  return /^\{(.+)\}$/s
    .exec(text.trim())?.[1]
    .trim()
    .replace(/^=$/, () => port);
}

/**
 * The subtree node that opens a scope: its attributes, and the scope that it stands in.
 * @param {Outline} outline
 * @param {number} scope
 */
function callerOf({ nodes }, scope) {
  const caller = nodes[nodes.find((node) => node.scope === scope)?.parent ?? -1];
  if (!caller) return null;
  const remappings = new Map(caller.attributes);
  const sharesAll = ["_autoremap", "__autoremap", "__shared_blackboard"].some((name) =>
    /^(true|1)$/i.test(remappings.get(name) ?? ""),
  );
  return { scope: caller.scope, remappings, sharesAll };
}

/**
 * Follows remappings out of subtrees, to the scope that holds the entry.
 * @param {Run} run
 * @param {Place} place
 * @returns {Place}
 */
export function resolveKey(run, { scope, key }) {
  if (run.scopes[scope].has(key)) return { scope, key };
  if (key.startsWith("@")) return { scope: 0, key: run.scopes[0].has(key) ? key : key.slice(1) };
  const caller = callerOf(run.outline, scope);
  const text = caller?.remappings.get(key);
  const shared = caller?.sharesAll && !key.startsWith("_") ? key : undefined;
  const outer = text === undefined ? shared : keyOf(key, text);
  return caller && outer ? resolveKey(run, { scope: caller.scope, key: outer }) : { scope, key };
}

/**
 * Every key that a scope can use: its own, and those that lead out of it.
 * @param {Run} run
 * @param {number} scope
 * @returns {string[]}
 */
export function keysOf(run, scope) {
  const caller = callerOf(run.outline, scope);
  const remapped = [...(caller?.remappings ?? [])].filter(([name, text]) => keyOf(name, text));
  const shared = caller?.sharesAll ? keysOf(run, caller.scope) : [];
  const keys = [
    ...run.scopes[scope].keys(),
    ...remapped.map(([name]) => name),
    ...shared.filter((key) => !key.startsWith("_")),
  ];
  return [...new Set(keys)].sort();
}

/**
 * @param {Run} run
 * @param {Place} place
 */
export function entryAt(run, { scope, key }) {
  return run.scopes[scope]?.get(key);
}

/**
 * The value that a write left, as a piece of the page.
 * @param {Run} run
 * @param {number | undefined} write
 * @param {number} most How many characters to show.
 */
export function valueOf(run, write, most = Infinity) {
  const value = write === undefined ? null : run.values[write];
  if (value === null) return element("i", "muted", "unset");
  if (value === false) return element("i", "muted", "set, but this value is not remembered");
  const text = `${value}`;
  return element("code", "", text.length > most ? `${text.slice(0, most)}…` : text);
}

/**
 * A value as a plot shows it.
 * @param {Value} value
 */
export function numberOf(value) {
  if (typeof value === "number") return value;
  return value === "true" ? 1 : value === "false" ? 0 : NaN;
}

/**
 * @param {Run} run
 * @param {number} write
 * @returns {(Node | string)[]}
 */
export function writerOf(run, write) {
  const node = run.nodes[write];
  return node < 0
    ? [OTHER_WRITERS[-1 - node] ?? ""]
    : ["by ", link(run.names[node], { event: write })];
}
