// The side panels: the robot, the selected node, its blackboard, and the latest transitions.

import { decodeStatus } from "./api.js";
import { byId, element, reconcile, seconds, setText, typed } from "./dom.js";

/** @import { Frame, Outline, Point, TreeNode } from "./api.js" */

const ARROWS = { input_port: "in", output_port: "out", inout_port: "in/out" };
const LAST_RESULTS = {
  idle: "",
  running: ", was halted",
  success: ", last succeeded",
  failure: ", last failed",
};
/** A value is highlighted for this many microseconds after it changes. */
const FRESH = 500_000;

/**
 * The subtree nodes around a node, innermost first.
 * @param {Outline} outline
 * @param {TreeNode} node
 */
export function callersOf({ nodes }, node) {
  const callers = [];
  for (let above = node.parent; above !== null; above = nodes[above].parent) {
    if (nodes[above].kind === "SubTree") callers.push(nodes[above]);
  }
  return callers;
}

/**
 * The value behind a port written as `{key}`, following remappings out of subtrees.
 * @param {Outline} outline
 * @param {Frame} frame
 * @param {TreeNode} node
 * @param {string} port
 * @param {string} text
 * @returns {string | undefined}
 */
function resolve(outline, frame, node, port, text) {
  /** @type {(name: string, written: string) => string | undefined} */
  const keyOf = (name, written) =>
    /^\{(.+)\}$/s.exec(written.trim())?.[1].replace(/^=$/, () => name);
  /** @type {(scope: number, key: string) => string | undefined} */
  const read = (scope, key) => frame.blackboards[scope]?.find(([name]) => name === key)?.[1];
  let key = keyOf(port, text);
  let scope = node.scope;
  for (const caller of [...callersOf(outline, node), undefined]) {
    if (key === undefined) break;
    if (key.startsWith("@")) return read(0, key.slice(1));
    const value = read(scope, key);
    if (value !== undefined || !caller) return value;
    const remappings = new Map(caller.attributes);
    const remapped = remappings.get(key);
    if (remapped !== undefined) key = keyOf(key, remapped);
    else if (key.startsWith("_") || !/^(true|1)$/i.test(remappings.get("_autoremap") ?? "")) break;
    scope = caller.scope;
  }
  return undefined;
}

/** @param {string} text */
function note(text) {
  const cell = element("td", "muted", text);
  cell.setAttribute("colspan", "2");
  return element("tr", "", cell);
}

/**
 * @param {Outline} outline
 * @param {Frame} frame
 * @param {number | undefined} index
 */
export function showNode(outline, frame, index) {
  if (index === undefined) {
    reconcile(byId("node"), [element("span", "muted", "Select a node to see its ports.")]);
    for (const id of ["node-status", "ports"]) reconcile(byId(id), []);
    return;
  }
  const node = outline.nodes[index];
  const { now, before } = decodeStatus(parseInt(frame.statuses[index], 16));
  reconcile(byId("node-status"), [element("span", `status ${now}`, now + LAST_RESULTS[before])]);
  reconcile(byId("node"), [
    element("strong", "", node.name),
    element("div", "muted", `${node.kind} ${node.id} · uid ${node.uid}`),
    element("div", "muted", node.scope === 0 ? "" : node.path),
  ]);

  const ports = outline.models.find((model) => model.id === node.id)?.ports ?? [];
  const written = new Map(node.attributes);
  const names = new Set([...written.keys(), ...ports.map((port) => port.name)]);
  reconcile(
    byId("ports"),
    [...names].map((name) => {
      const port = ports.find((candidate) => candidate.name === name);
      const text = written.get(name) ?? port?.default ?? undefined;
      const value = text && resolve(outline, frame, node, name, text);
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
          element("div", "", text ?? "not set", value ? ` = ${value}` : ""),
        ),
      );
      row.title = [port?.type_name, port?.description].filter(Boolean).join(": ");
      return row;
    }),
  );
}

/**
 * @param {Outline} outline
 * @param {Frame} frame
 * @param {number} scope
 * @param {boolean} recorded Whether the source has blackboards at all.
 */
export function showBlackboard(outline, frame, scope, recorded) {
  setText("scope", outline.scopes[scope].path || outline.scopes[scope].id);
  const rows = (frame.blackboards[scope] ?? []).map(([key, json, since]) =>
    element(
      "tr",
      frame.time - since < FRESH ? "fresh" : "",
      element("td", "key", key),
      element("td", "value", element("div", "", json)),
    ),
  );
  reconcile(
    byId("blackboard"),
    rows.length > 0
      ? rows
      : [note(recorded ? "No entries." : "This log format stores no blackboard.")],
  );
}

/**
 * @param {Outline} outline
 * @param {Frame} frame
 * @param {number | undefined} index The node to which they are limited.
 */
export function showRecent(outline, frame, index) {
  setText(
    "filter",
    index === undefined
      ? `${frame.position} of ${frame.changes}`
      : `of ${outline.nodes[index].name}`,
  );
  reconcile(
    byId("recent"),
    frame.recent.map(([position, { time, node, code }]) => {
      const { now, before } = decodeStatus(code);
      const row = element(
        "tr",
        "",
        element("td", "time", seconds(time)),
        element("td", "name", outline.nodes[node].name),
        element("td", `status ${now}`, before === "running" ? "halted" : now),
      );
      row.dataset.position = `${position}`;
      return row;
    }),
  );
}

/**
 * @param {Point[][]} paths
 * @param {Frame["trail"]} trail
 */
export function showRobot(paths, trail) {
  const pose = trail.at(-1);
  const points = [...paths.flat(), ...trail];
  const hasMoved = trail.some(([x, y]) => x !== trail[0][0] || y !== trail[0][1]);
  byId("robot-panel").hidden = paths.length === 0 && !hasMoved;
  if (byId("robot-panel").hidden) return;

  const [[left, right], [bottom, top]] = [0, 1].map((axis) =>
    points.reduce(
      ([low, high], point) => [Math.min(low, point[axis]), Math.max(high, point[axis])],
      [Infinity, -Infinity],
    ),
  );
  const size = Math.max(right - left, 1.6 * (top - bottom), 1);
  const [width, height] = [size * 1.14, size * 0.74];
  const view = [(left + right - width) / 2, -(top + bottom + height) / 2, width, height];
  /** @param {number[][]} line */
  const trace = (line) => line.map(([x, y], at) => `${at === 0 ? "M" : "L"}${x} ${y}`).join("");
  typed("robot", SVGElement).setAttribute("viewBox", view.join(" "));
  typed("robot-paths", SVGElement).setAttribute("d", paths.map(trace).join(""));
  typed("robot-trail", SVGElement).setAttribute("d", trace(trail));
  const [x, y, heading] = pose ?? [0, 0, 0];
  const degrees = (heading * 180) / Math.PI;
  typed("robot-body", SVGElement).setAttribute(
    "transform",
    `translate(${x} ${y}) rotate(${degrees}) scale(${pose ? size / 36 : 0})`,
  );
  setText("pose", pose ? `x ${x.toFixed(2)} m · y ${y.toFixed(2)} m · ${Math.round(degrees)}°` : "");
}
