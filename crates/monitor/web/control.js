// Breakpoints, steps and writes, for a run that allows them and a page that has its key.

import { controlKey, sendOrder } from "./api.js";
import { byId, setText, typed } from "./dom.js";

/** @import { Run } from "./run.js" */

export class Control {
  /** @type {{run: Run, node: number | undefined, scope: number} | null} */
  #target = null;
  /** Orders go one at a time, so that a slow link neither loses nor swaps any. */
  #sent = Promise.resolve();

  constructor() {
    for (const command of ["pause", "resume", "step", "succeed", "fail"])
      byId(command).onclick = () => this.send({ command });
    byId("breakpoint").onclick = () => this.toggleBreakpoint();
    byId("set").onsubmit = (event) => {
      event.preventDefault();
      const [key, text] = ["set-key", "set-value"].map((id) => typed(id, HTMLInputElement).value);
      this.send({ command: "set", scope: this.#target?.scope, key, text });
    };
  }

  /** @param {{command: string} & Record<string, unknown>} order */
  send(order) {
    const run = this.#target?.run.id;
    if (run === undefined) return;
    this.#sent = this.#sent.then(async () =>
      setText("refusal", await sendOrder({ ...order, run })),
    );
  }

  toggleBreakpoint() {
    const { run, node } = this.#target ?? {};
    if (node === undefined) return;
    this.send({ command: "breakpoint", node, on: !run?.state.control?.breakpoints.includes(node) });
  }

  /**
   * @param {Run} run
   * @param {boolean} isReachable
   * @param {number | undefined} node
   * @param {number} scope
   */
  show(run, isReachable, node, scope) {
    const control = isReachable ? run.state.control : null;
    const isAllowed = control !== null && controlKey() !== null;
    this.#target = isAllowed ? { run, node, scope } : null;
    byId("control-panel").hidden = control === null;
    byId("keyless").hidden = isAllowed;
    for (const id of ["orders", "set"]) byId(id).hidden = !isAllowed;
    if (!control) return;
    const { held, breakpoints } = control;
    const place = held === null || held < 0 ? "the first tick" : run.names[held];
    setText("held", held === null ? "running" : `held before ${place}`);
    byId("pause").hidden = held !== null;
    byId("resume").hidden = held === null;
    /** @type {[string, boolean][]} */
    const usable = [
      ["step", held !== null],
      ["succeed", (held ?? -1) >= 0],
      ["fail", (held ?? -1) >= 0],
      ["breakpoint", node !== undefined],
    ];
    for (const [id, is] of usable) typed(id, HTMLButtonElement).disabled = !is;
    byId("breakpoint").ariaPressed = `${breakpoints.includes(node ?? -1)}`;
  }
}
