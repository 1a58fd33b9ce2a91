// Shows the chain of causes behind a result or a halt. `src/story/causes.rs` has made the links.

import { byId, element, link, reconcile, seconds } from "./dom.js";
import { valueOf, writerOf } from "./entries.js";
import { KIND } from "./run.js";

/** @import { Run } from "./run.js" */

const MOST_CAUSES = 60;
const VALUE_LETTERS = 40;

/** @type {Record<number, [verb: string, look: string] | undefined>} */
const VERBS = {
  [KIND.RUNNING]: ["started", "running"],
  [KIND.SUCCESS]: ["succeeded", "success"],
  [KIND.FAILURE]: ["failed", "failure"],
  [KIND.SKIPPED]: ["was skipped", "skipped"],
  [KIND.ERROR]: ["met an error", "error"],
  [KIND.HALTED]: ["was halted", "halted"],
};

/**
 * What an event's node said, or its guard or script; empty if nothing.
 * @param {Run} run
 * @param {number} index
 */
export function reasonOf(run, index) {
  const { reason, guard } = run.details(index);
  const node = run.outline.nodes[run.nodes[index]];
  const attributes = new Map(node?.attributes);
  if (guard) return `${guard}="${attributes.get(guard)}" is ${guard !== "_while"}`;
  const kind = run.kinds[index];
  const isResult = kind === KIND.SUCCESS || kind === KIND.FAILURE;
  if (!reason && isResult && node.id === "ScriptCondition")
    return `${attributes.get("code")} is ${kind === KIND.SUCCESS}`;
  return reason ?? "";
}

/**
 * Where a failure began: the last child that failed, down to a leaf, a guard or a timer.
 * @param {Run} run
 * @param {number} index
 * @returns {number}
 */
export function rootCause(run, index) {
  if (run.kinds[index] === KIND.HALTED) return index;
  const { causes, reason, guard } = run.details(index);
  const results = causes.filter((cause) => run.kinds[cause] !== KIND.HALT);
  const failed = results.findLast((cause) => run.kinds[cause] === KIND.FAILURE);
  const next = failed ?? (reason || guard ? undefined : results[0]);
  return next === undefined ? index : rootCause(run, next);
}

/**
 * One line on an event, without its node's name.
 * @param {Run} run
 * @param {number} index
 */
export function accountOf(run, index) {
  const [order] = run.kinds[index] === KIND.HALTED ? run.details(index).causes : [];
  const halter = order === undefined ? -1 : run.nodes[order];
  const by = halter < 0 || halter === run.nodes[index] ? "" : ` by ${run.names[halter]}`;
  const reason = reasonOf(run, order ?? index);
  return `${VERBS[run.kinds[index]]?.[0] ?? "changed"}${by}${reason && `: ${reason}`}`;
}

/**
 * @param {Run} run
 * @param {number} index
 */
function readsOf(run, index) {
  const [kind, { guard }] = [run.kinds[index], run.details(index)];
  const reads = run.opening.sources[run.nodes[index]]?.reads ?? [];
  return reads.filter(
    (read) => kind !== KIND.HALTED && (kind === KIND.ERROR || read.guard === guard),
  );
}

/**
 * @param {Run} run
 * @param {string} lead
 * @param {string} name
 * @param {number | undefined} write
 */
function readLine(run, lead, name, write) {
  const history =
    write === undefined
      ? [", which nothing has written"]
      : [
          " = ",
          valueOf(run, write, VALUE_LETTERS),
          ", written ",
          ...writerOf(run, write),
          ` at ${seconds(run.times[write])} s`,
        ];
  return element("div", "read", `${lead} `, element("code", "", name), ...history);
}

/**
 * @param {Run} run
 * @param {number} index
 * @param {boolean} isBrief Whether the line above has said all that there is of this node.
 */
function causeItem(run, index, isBrief) {
  const [node, kind] = [run.nodes[index], run.kinds[index]];
  const item = element("li", VERBS[kind]?.[1] ?? "halted");
  const when = element("span", "muted", ` at ${seconds(run.times[index])}\u00a0s`);
  if (node < 0) {
    item.append("The whole tree was halted", when);
    return item;
  }
  const child = Number(run.values[index]);
  const halted = child === node ? "itself" : link(run.names[child], { node: child });
  const deed = kind === KIND.HALT ? [" halted ", halted] : [` ${VERBS[kind]?.[0]}`];
  item.append(isBrief ? "It" : link(run.names[node], { event: index }), ...deed, when);
  if (isBrief) return item;
  const reason = reasonOf(run, index);
  if (reason) item.append(element("div", "reason", reason));
  for (const { name, entry } of readsOf(run, index)) {
    // Nothing tells when in its run a node read an entry, so a changed one is given at both ends.
    const [start, last] = [run.startOf(index), run.lastWrite(entry, index)];
    const first = start === undefined ? null : run.lastWrite(entry, start);
    if (first !== null && first !== last) item.append(readLine(run, "started with", name, first));
    item.append(readLine(run, first === last ? "read" : "by then had", name, last));
  }
  return item;
}

/**
 * @param {Run} run
 * @param {number | undefined} effect
 */
export function showWhy(run, effect) {
  byId("why-panel").hidden = effect === undefined;
  if (effect === undefined) return;
  /** @type {HTMLElement[]} */
  const items = [];
  const seen = new Set();
  /** @type {(index: number, depth: number, above: number | null) => void} */
  const visit = (index, depth, above) => {
    if (seen.has(index) || items.length >= MOST_CAUSES) return;
    seen.add(index);
    const { causes, reason, guard } = run.details(index);
    const kind = run.kinds[index];
    // A control that only passes on its child's result explains nothing.
    const passesOn =
      index !== effect &&
      causes.length === 1 &&
      run.kinds[causes[0]] === kind &&
      !(reason || guard || readsOf(run, index).length > 0);
    if (!passesOn) {
      const isBrief =
        kind === KIND.HALT && run.nodes[index] === above && run.values[index] !== above;
      const item = causeItem(run, index, isBrief);
      item.dataset.depth = `${Math.min(depth, 4)}`;
      items.push(item);
    }
    for (const cause of causes)
      visit(cause, passesOn ? depth : depth + 1, passesOn ? null : run.nodes[index]);
  };
  visit(effect, 0, null);
  if (items.length >= MOST_CAUSES)
    items.push(element("li", "muted", "There is more: select a node to see its own causes."));
  reconcile(byId("why"), items);
}
