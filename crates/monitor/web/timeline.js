// Chooses the moment to show: the latest, a paused one, or one that plays forward.

import { byId, partition, seconds, setText, typed } from "./dom.js";
import { KIND, countBefore } from "./run.js";

/**
 * @import { Run } from "./run.js"
 * @typedef {{time: number, position: number}} Moment
 */

const ACTIVITY_BARS = 160;
const MARK_COLUMNS = 400;

export class Timeline {
  /** @type {Run | null} */
  run = null;
  /**
   * Null for the latest moment. Without a position, it is the end of that time's tick.
   * @type {{time: number, position?: number} | null}
   */
  chosen = null;
  /**
   * While playing, the time by the page's clock at which `chosen` was right.
   * @type {number | null}
   */
  #playingSince = null;
  #live = false;
  #scrub = typed("scrub", HTMLInputElement);
  #speed = typed("speed", HTMLSelectElement);
  #dragging = false;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
    byId("play").onclick = () => this.togglePlay();
    byId("latest").onclick = () => this.go(null);
    this.#scrub.onpointerdown = () => (this.#dragging = true);
    addEventListener("pointerup", () => (this.#dragging = false));
    this.#scrub.oninput = () => this.seek(this.#scrub.valueAsNumber);
  }

  /** @param {Timeline["chosen"]} moment */
  go(moment) {
    this.chosen = moment;
    this.#playingSince = null;
    this.onChange();
  }

  /** @param {number} fraction Of the run. */
  seek(fraction) {
    const { start, end } = this.run ?? { start: 0, end: 0 };
    this.go({ time: Math.round(start + fraction * (end - start)) });
  }

  /**
   * Goes to just after an event.
   * @param {number} index
   */
  goTo(index) {
    if (this.run) this.go({ time: this.run.times[index], position: index + 1 });
  }

  /**
   * Moves to a neighbour among some events, and gives it, if there is one.
   * @param {number[]} indices
   * @param {1 | -1} direction
   * @returns {number | undefined}
   */
  step(indices, direction) {
    const { position } = this.now();
    const count = countBefore(indices, position);
    const isOnOne = indices[count - 1] === position - 1;
    const index = indices[direction > 0 ? count : count - (isOnOne ? 2 : 1)];
    if (index !== undefined) this.goTo(index);
    return index;
  }

  togglePlay() {
    if (!this.run) return;
    const [moment, moving] = [this.now(), this.#isMoving()];
    this.go(!moving && moment.time >= this.run.end ? { time: this.run.start } : moment);
    if (!moving) this.#playingSince = performance.now();
  }

  /** @returns {Moment} */
  now() {
    const { run, chosen } = this;
    if (!run) return { time: 0, position: 0 };
    if (!chosen) return { time: run.end, position: run.length };
    const time = Math.min(Math.max(chosen.time, run.start), run.end);
    return {
      time,
      position: Math.max(chosen.position ?? run.positionAt(time), run.opening.prologue),
    };
  }

  /**
   * Plays on, draws itself, and gives the moment to show.
   * @param {Run} run
   * @param {boolean} live
   */
  show(run, live) {
    if (this.#playingSince !== null && this.chosen) {
      const now = performance.now();
      const elapsed = (now - this.#playingSince) * 1000 * Number(this.#speed.value);
      [this.chosen, this.#playingSince] = [{ time: Math.round(this.chosen.time + elapsed) }, now];
      if (this.chosen.time >= run.end) this.go(null);
      this.onChange();
    }
    this.#live = live;
    const [moment, { start, end }] = [this.now(), run];
    if (!this.#dragging)
      this.#scrub.valueAsNumber = end > start ? (moment.time - start) / (end - start) : 1;
    setText("clock", `${seconds(moment.time)} / ${seconds(end)} s`);
    setText("play", this.#isMoving() ? "Pause" : "Play");
    setText("latest", live ? "Live" : "End");
    byId("latest").ariaPressed = `${this.chosen === null}`;
    for (const id of ["previous-failure", "next-failure"])
      typed(id, HTMLButtonElement).disabled = run.marks.length === 0;
    drawTrack(run);
    return moment;
  }

  #isMoving() {
    return this.#playingSince !== null || (this.#live && this.chosen === null);
  }
}

/**
 * For each equal part of the run, the range of `indices` that fall in it.
 * @param {Run} run
 * @param {number[]} indices
 * @param {number} parts
 */
export function binned({ start, end, times }, indices, parts) {
  let from = 0;
  return Array.from({ length: parts }, (_, part) => {
    const limit = start + ((end - start) * (part + 1)) / parts;
    const range = [from, partition(indices.length, (at) => times[indices[at]] <= limit)];
    from = range[1];
    return range;
  });
}

/** @param {Run} run */
function drawTrack(run) {
  const counts = binned(run, run.steps, ACTIVITY_BARS).map(([from, to]) => to - from);
  const [busiest, width] = [Math.max(1, ...counts), 1 / ACTIVITY_BARS];
  const bars = counts.map((count, bar) =>
    count === 0 ? "" : `M${bar * width} 1v${-0.6 * Math.sqrt(count / busiest)}h${0.7 * width}V1z`,
  );
  typed("activity", SVGElement).setAttribute("d", bars.join(""));

  const lines = { failures: "", halts: "" };
  binned(run, run.marks, MARK_COLUMNS).forEach(([from, to], column) => {
    if (from === to) return;
    const some = run.marks.slice(from, Math.min(to, from + 50));
    const isHalt = some.every((index) => run.kinds[index] === KIND.HALTED);
    lines[isHalt ? "halts" : "failures"] += `M${(column + 0.5) / MARK_COLUMNS} 0.08v0.3`;
  });
  for (const [id, path] of Object.entries(lines)) typed(id, SVGElement).setAttribute("d", path);
}
