// The robot on its paths.

import { byId, partition, setText, typed } from "./dom.js";

/** @import { Run } from "./run.js" */

const TRAIL_POINTS = 400;

/**
 * @param {Run} run
 * @param {number} time
 */
export function showRobot({ poses, opening: { paths } }, time) {
  const count = partition(poses.length, (at) => poses[at][0] <= time);
  // A power of two, so that the points stay where they are as the trail grows.
  const stride = 2 ** Math.max(0, Math.ceil(Math.log2(count / TRAIL_POINTS)));
  const trail = [];
  for (let at = 0; at < count; at += stride) trail.push(poses[at][1]);
  if (count > 0) trail.push(poses[count - 1][1]);
  const pose = trail.at(-1);
  const points = [...paths.flat(), ...trail];
  byId("robot-panel").hidden = points.length === 0 || (paths.length === 0 && poses.length < 2);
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
  setText(
    "pose",
    pose ? `x ${x.toFixed(2)} m · y ${y.toFixed(2)} m · ${Math.round(degrees)}°` : "",
  );
}
