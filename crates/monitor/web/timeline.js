// Chooses the moment to show: the latest, a paused one, or one that plays forward.

import { byId, seconds, setText, typed } from "./dom.js";

/** @import { Frame, Moment } from "./api.js" */

export class Timeline {
  /**
   * Empty for the latest moment. Every choice makes a new object.
   * @type {Moment}
   */
  #moment = {};
  /**
   * While playing, the time by the page's clock at which `#moment` was right.
   * @type {number | null}
   */
  #playingSince = null;
  /** @type {Frame | null} */
  #frame = null;
  #live = false;
  #scrub = typed("scrub", HTMLInputElement);
  #speed = typed("speed", HTMLSelectElement);
  #dragging = false;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
    byId("back").onclick = () => this.step("back");
    byId("forward").onclick = () => this.step("forward");
    byId("play").onclick = () => this.togglePlay();
    byId("latest").onclick = () => this.go({});
    this.#scrub.onpointerdown = () => (this.#dragging = true);
    addEventListener("pointerup", () => (this.#dragging = false));
    this.#scrub.oninput = () => {
      const { start, end } = this.#frame ?? { start: 0, end: 0 };
      this.go({ time: Math.round(start + this.#scrub.valueAsNumber * (end - start)) });
    };
  }

  /** @param {Moment} moment */
  go(moment) {
    this.#moment = moment;
    this.#playingSince = null;
    this.onChange();
  }

  /** @param {"back" | "forward"} step */
  step(step) {
    this.go({ position: this.#frame?.position, step });
  }

  togglePlay() {
    if (!this.#frame) return;
    const { start, end, time } = this.#frame;
    const moving = this.#isMoving();
    this.go({ time: !moving && time >= end ? start : time });
    if (!moving) this.#playingSince = performance.now();
  }

  /** The moment to ask for now. */
  next() {
    if (this.#playingSince !== null) {
      const now = performance.now();
      const elapsed = (now - this.#playingSince) * 1000 * Number(this.#speed.value);
      this.#moment = { time: Math.round((this.#moment.time ?? 0) + elapsed) };
      this.#playingSince = now;
    }
    return this.#moment;
  }

  /**
   * @param {Moment} asked What `next` returned for this frame.
   * @param {Frame} frame
   * @param {boolean} live
   */
  show(asked, frame, live) {
    const { start, end, time, position, activity } = frame;
    this.#frame = frame;
    this.#live = live;
    if (asked === this.#moment) {
      if (asked.step) this.#moment = { position };
      if (this.#playingSince !== null && time >= end) this.go({});
      if (!this.#dragging)
        this.#scrub.valueAsNumber = end > start ? (time - start) / (end - start) : 1;
    }
    setText("clock", `${seconds(time)} / ${seconds(end)} s`);
    setText("play", this.#isMoving() ? "Pause" : "Play");
    setText("latest", live ? "Live" : "End");
    byId("latest").ariaPressed = `${this.#isLatest()}`;

    const [busiest, width] = [Math.max(1, ...activity), 1 / activity.length];
    const bars = activity.map((count, bar) =>
      count === 0 ? "" : `M${bar * width} 1v${-0.9 * Math.sqrt(count / busiest)}h${0.7 * width}V1z`,
    );
    typed("activity", SVGElement).setAttribute("d", bars.join(""));
  }

  #isLatest() {
    return Object.keys(this.#moment).length === 0;
  }

  #isMoving() {
    return this.#playingSince !== null || (this.#live && this.#isLatest());
  }
}
