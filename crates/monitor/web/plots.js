// Numeric entries over time.

import { byId, element, link, reconcile } from "./dom.js";
import { entryAt, numberOf, valueOf } from "./entries.js";
import { binned } from "./timeline.js";

/**
 * @import { Run } from "./run.js"
 * @import { Moment } from "./timeline.js"
 */

const PLOT_COLUMNS = 600;
const MOST_PLOTS = 4;
/** A curve of many writes is traced again no sooner than this many times the time it took. */
const TRACING_SHARE = 10;

export class Plots {
  /** Each is a scope's number, a colon and a key. */
  names = /** @type {string[]} */ ([]);
  /** @type {Map<string, {run: Run, size: string, due: number} & ReturnType<typeof traceCurve>>} */
  #curves = new Map();

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
  }

  /** @param {string} name */
  toggle(name) {
    const others = this.names.filter((other) => other !== name);
    this.names = others.length < this.names.length ? others : [...others, name].slice(-MOST_PLOTS);
    this.onChange();
  }

  /**
   * @param {Run} run
   * @param {Moment} moment
   */
  show(run, { time, position }) {
    const cursor = (time - run.start) / (run.end - run.start || 1);
    const rows = this.names.map((name) => {
      const [, scope, key] = /^(\d+):(.*)$/s.exec(name) ?? ["", "0", name];
      const entry = entryAt(run, { scope: Number(scope), key });
      const { path, low, high } = this.#curve(run, name, run.writes.get(entry ?? -1) ?? []);
      const picture = graphic("svg", {
        viewBox: `0 0 ${PLOT_COLUMNS} 1`,
        preserveAspectRatio: "none",
      });
      picture.append(
        graphic("path", { class: "curve", d: path }),
        graphic("path", { class: "cursor", d: `M${cursor * PLOT_COLUMNS} 0v1` }),
      );
      const inner = run.outline.scopes[Number(scope)]?.path;
      const words = element(
        "div",
        "",
        element("strong", "", inner ? `${inner}/${key}` : key),
        element("div", "", valueOf(run, run.lastWrite(entry, position))),
        element("div", "muted", low <= high ? `${brief(low)} to ${brief(high)}` : "no numbers"),
      );
      const close = link("✕", { plot: name });
      close.ariaLabel = `Close the plot of ${key}`;
      return element("div", "plot", words, picture, close);
    });
    byId("plots").hidden = rows.length === 0;
    reconcile(byId("plots"), rows);
  }

  /**
   * @param {Run} run
   * @param {string} name
   * @param {number[]} writes
   */
  #curve(run, name, writes) {
    const [size, began] = [`${writes.length} ${run.end}`, performance.now()];
    const known = this.#curves.get(name);
    if (known?.run === run && (known.size === size || began < known.due)) {
      if (known.size !== size) this.onChange();
      return known;
    }
    const traced = traceCurve(run, writes);
    const due = began + TRACING_SHARE * (performance.now() - began);
    this.#curves.set(name, { run, size, due, ...traced });
    return traced;
  }
}

/** @param {number} number */
function brief(number) {
  return `${Number(number.toPrecision(4))}`;
}

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 */
function graphic(tag, attributes) {
  const created = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) created.setAttribute(name, value);
  return created;
}

/**
 * A value holds until the next write. Each column spans all its values, so no spike is lost.
 * @param {Run} run
 * @param {number[]} writes
 */
function traceCurve(run, writes) {
  let [low, high] = [Infinity, -Infinity];
  const columns = binned(run, writes, PLOT_COLUMNS).map(([from, to]) => {
    let [least, most, last] = [Infinity, -Infinity, NaN];
    for (let at = from; at < to; at++) {
      last = numberOf(run.values[writes[at]]);
      if (last < least) least = last;
      if (last > most) most = last;
    }
    [low, high] = [Math.min(low, least), Math.max(high, most)];
    return from < to ? { least, most, last } : null;
  });
  /** @param {number} value */
  const y = (value) => (high > low ? 0.92 - (0.84 * (value - low)) / (high - low) : 0.5).toFixed(4);
  let [path, isDown] = ["", false];
  columns.forEach((column, x) => {
    if (!column) return;
    if (isDown) path += `H${x}`;
    if (column.least <= column.most)
      path += `${isDown ? "L" : "M"}${x} ${y(column.least)}V${y(column.most)}`;
    isDown = !Number.isNaN(column.last);
    if (isDown) path += `V${y(column.last)}`;
  });
  return { path: isDown ? `${path}H${PLOT_COLUMNS}` : path, low, high };
}
