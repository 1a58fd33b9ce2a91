// The side panels: the selected node, its blackboard, the transitions, and the time per node.

import { decodeStatus } from "./api.js";
import { byId, element, link, reconcile, seconds, setText } from "./dom.js";
import { entryAt, keyOf, keysOf, numberOf, resolveKey, valueOf, writerOf } from "./entries.js";
import { KIND, countBefore } from "./run.js";
import { reasonOf } from "./why.js";

/**
 * @import { Outline } from "./api.js"
 * @import { Run } from "./run.js"
 * @import { Moment } from "./timeline.js"
 */

const ARROWS = { input_port: "in", output_port: "out", inout_port: "in/out" };
/** @type {Record<string, string | undefined>} */
const LAST_RESULTS = {
  running: ", was halted",
  success: ", last succeeded",
  failure: ", last failed",
};
/** A value is highlighted for this many microseconds after it changes. */
const FRESH = 500_000;
const RECENT_ROWS = 30;
const TIME_ROWS = 10;

/** @param {string} text */
function note(text) {
  const cell = element("td", "muted", text);
  cell.setAttribute("colspan", "2");
  return element("tr", "", cell);
}

/**
 * Whether a node is the second child of a `Finally`, or lies below one.
 * @param {Outline} outline
 * @param {number} index
 */
export function isInCleanUp({ nodes }, index) {
  for (
    let at = index, above = nodes[at].parent;
    above !== null;
    at = above, above = nodes[at].parent
  )
    if (nodes[above].id === "Finally" && at !== above + 1) return true;
  return false;
}

/**
 * @param {Run} run
 * @param {Moment} moment
 * @param {number | undefined} index
 */
export function showNode(run, { position }, index) {
  if (index === undefined) {
    reconcile(byId("node"), [element("span", "muted", "Select a node to see its ports.")]);
    for (const id of ["node-status", "ports"]) reconcile(byId(id), []);
    return;
  }
  const node = run.outline.nodes[index];
  const { now, before } = decodeStatus(parseInt(run.statusesAt(position)[index], 16));
  const cleansUp = now === "running" && isInCleanUp(run.outline, index);
  const status = now + (cleansUp ? ", cleaning up" : (LAST_RESULTS[before] ?? ""));
  reconcile(byId("node-status"), [element("span", `status ${now}`, status)]);
  const ending = run.lastEnding(index, position);
  const { runs, failures, halts } = run.totals[index];
  const time = seconds(run.runningTime(index));
  reconcile(byId("node"), [
    element("strong", "", node.name),
    element("div", "reason", ending === undefined ? "" : reasonOf(run, ending)),
    element("div", "muted", `${node.kind} ${node.id} · uid ${node.uid}`),
    element("div", "muted", node.scope === 0 ? "" : node.path),
    element("div", "muted place", run.opening.sources[index]?.place ?? ""),
    element(
      "div",
      "muted",
      `In all: ${time} s running · ended ${runs}× · failed ${failures}× · halted ${halts}×`,
    ),
  ]);

  const ports = run.outline.models.find((model) => model.id === node.id)?.ports ?? [];
  const written = new Map(node.attributes);
  const names = new Set([...written.keys(), ...ports.map((port) => port.name)]);
  const rows = [...names].map((name) => {
    const port = ports.find((candidate) => candidate.name === name);
    const text = written.get(name) ?? port?.default;
    const key = run.opening.has_entries && text && keyOf(name, text);
    const entry = key ? entryAt(run, resolveKey(run, { scope: node.scope, key })) : undefined;
    const value = key ? [" = ", valueOf(run, run.lastWrite(entry, position))] : [];
    const row = element(
      "tr",
      "",
      element(
        "td",
        "key",
        name,
        element("span", "muted", port ? ` ${ARROWS[port.direction]}` : ""),
      ),
      element(
        "td",
        written.has(name) ? "value" : "value muted",
        element("div", "", text ?? "not set", ...value),
      ),
    );
    row.title = [port?.type_name, port?.description].filter(Boolean).join(": ");
    return row;
  });
  reconcile(byId("ports"), rows);
}

/**
 * @param {Run} run
 * @param {Moment} moment
 * @param {number} scope
 */
export function showBlackboard(run, { time, position }, scope) {
  /** @param {number} number */
  const nameOf = (number) => run.outline.scopes[number].path || run.outline.scopes[number].id;
  setText("scope", nameOf(scope));
  const rows = keysOf(run, scope).flatMap((key) => {
    const owner = resolveKey(run, { scope, key });
    const write = run.lastWrite(entryAt(run, owner), position);
    const isOwn = owner.scope === scope;
    if (isOwn && (write === undefined || run.values[write] === null)) return [];
    const isNumber = write !== undefined && !Number.isNaN(numberOf(run.values[write]));
    const name = element("td", "key", element("span", "", key));
    if (isNumber) name.append(" ", link("plot", { plot: `${owner.scope}:${owner.key}` }));
    if (!isOwn) name.append(element("div", "muted", `→ ${owner.key} in ${nameOf(owner.scope)}`));
    const value = element("td", "value", element("div", "", valueOf(run, write)));
    const row = element("tr", "", name, value);
    if (write !== undefined) {
      row.classList.toggle("fresh", time - run.times[write] < FRESH);
      const writer = element("span", "", ...writerOf(run, write)).textContent;
      row.title = `Written ${writer} at ${seconds(run.times[write])} s`;
    }
    return [row];
  });
  if (!run.opening.has_entries)
    reconcile(byId("blackboard"), [note("A log stores no entries or reasons; a recording does.")]);
  else reconcile(byId("blackboard"), rows.length > 0 ? rows : [note("No entries.")]);
}

/**
 * @param {Run} run
 * @param {Moment} moment
 * @param {number[]} steps All transitions, or one node's.
 */
export function showRecent(run, { position }, steps) {
  const count = countBefore(steps, position);
  setText("filter", `${count} of ${steps.length}`);
  const rows = steps.slice(Math.max(0, count - RECENT_ROWS), count).map((index) => {
    const row = element("tr", "", element("td", "time", seconds(run.times[index])));
    row.dataset.event = `${index}`;
    if (run.kinds[index] === KIND.REMARK) {
      row.append(...note(`${run.values[index]}`).childNodes);
      return row;
    }
    const { now, before } = decodeStatus(run.kinds[index]);
    row.append(
      element("td", "name", link(run.names[run.nodes[index]], { event: index })),
      element("td", `status ${now}`, before === "running" ? "halted" : now),
    );
    return row;
  });
  reconcile(byId("recent"), rows.reverse());
}

/**
 * The leaves and subtrees that have run longest. A control's time is only that of its children.
 * @param {Run} run
 */
export function showTimes(run) {
  const { nodes } = run.outline;
  const times = nodes.map((_, index) => ({ index, time: run.runningTime(index) }));
  const longest = times
    .filter(({ index, time }) => {
      return time > 0 && (nodes[index].kind === "SubTree" || nodes[index + 1]?.parent !== index);
    })
    .sort((a, b) => b.time - a.time)
    .slice(0, TIME_ROWS);
  const rows = longest.map(({ index, time }) => {
    const share = element("meter", "");
    share.setAttribute("value", (time / (run.end - run.start)).toFixed(3));
    return element(
      "tr",
      "",
      element("td", "name", link(run.names[index], { node: index })),
      element("td", "share", share),
      element("td", "time", `${seconds(time)} s`),
    );
  });
  reconcile(byId("times"), rows.length > 0 ? rows : [note("No node has run for any time.")]);
}
