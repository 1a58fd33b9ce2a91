// One run, whole, in the page: its events, and the indices that find any moment quickly.
//
// A *position* is a number of events that have happened. `src/story/event.rs` defines the events.

import { partition } from "./dom.js";

/** @import { News, Opening, Pose, State, Value } from "./api.js" */

/** The kinds of events. Those below `HALT` are a node's new display code. */
export const KIND = {
  RUNNING: 1,
  SUCCESS: 2,
  FAILURE: 3,
  SKIPPED: 4,
  ERROR: 5,
  HALTED: 11,
  HALT: 20,
  ALSO: 21,
  REASON: 22,
  GUARD: 23,
  WRITE: 24,
  REMARK: 25,
};

/**
 * How many of the ascending `indices` lie before `position`.
 * @param {number[]} indices
 * @param {number} position
 */
export function countBefore(indices, position) {
  return partition(indices.length, (at) => indices[at] < position);
}

export class Run {
  times = /** @type {number[]} */ ([]);
  nodes = /** @type {number[]} */ ([]);
  kinds = /** @type {number[]} */ ([]);
  numbers = /** @type {number[]} */ ([]);
  values = /** @type {Value[]} */ ([]);
  /** The indices of the transitions and remarks. */
  steps = /** @type {number[]} */ ([]);
  /** The indices of the failures, errors and halts that begin something. */
  marks = /** @type {number[]} */ ([]);
  /** The indices of each entry's writes. */
  writes = /** @type {Map<number, number[]>} */ (new Map());
  entries = /** @type {News["entries"]} */ ([]);
  poses = /** @type {[time: number, pose: Pose][]} */ ([]);
  /** Whether more of it is on its way. */
  loading = true;
  #drawn = { position: -1, statuses: "" };

  /**
   * @param {number} id
   * @param {Opening} opening
   * @param {State} state
   */
  constructor(id, opening, state) {
    this.id = id;
    this.opening = opening;
    this.state = state;
    this.outline = opening.outline;
    /** The server's position of the first event here. */
    this.offset = opening.first - opening.prologue;
    /** Each scope's own entries, by key. */
    this.scopes = this.outline.scopes.map(() => /** @type {Map<string, number>} */ (new Map()));
    const { nodes } = this.outline;
    /** The indices of each node's transitions. */
    this.transitions = nodes.map(() => /** @type {number[]} */ ([]));
    this.totals = nodes.map(() => ({ time: 0, runs: 0, failures: 0, halts: 0, result: 0 }));
    /** @type {Map<string, number>} */
    const uses = new Map();
    for (const { path } of nodes) uses.set(path, (uses.get(path) ?? 0) + 1);
    /** Names that tell twins apart. */
    this.names = nodes.map(({ path, uid }) => (uses.get(path) === 1 ? path : `${path} #${uid}`));
  }

  get length() {
    return this.kinds.length;
  }

  get start() {
    return this.opening.first > 0 ? (this.times[this.opening.prologue] ?? 0) : 0;
  }

  get end() {
    return Math.max(this.state.end, this.times.at(-1) ?? 0);
  }

  /** The index of the event that ended the run, if it has ended. */
  get ending() {
    const index = (this.state.ending ?? -Infinity) - this.offset;
    return index >= this.opening.prologue && index < this.length ? index : null;
  }

  /** @param {News} news */
  add({ events, entries, poses, state, more }) {
    Object.assign(this, { state, loading: more });
    for (const entry of entries) {
      this.entries.push(entry);
      this.scopes[entry.scope]?.set(entry.key, entry.entry);
    }
    for (const pose of poses) this.poses.push(pose);
    const numbers = /** @type {number[]} */ (events);
    for (let at = 0, time = 0; at < events.length; at += 5) {
      time += numbers[at];
      this.times.push(time);
      this.nodes.push(numbers[at + 1]);
      this.kinds.push(numbers[at + 2]);
      this.numbers.push(numbers[at + 3]);
      this.values.push(events[at + 4]);
      this.#index(this.length - 1);
    }
  }

  /** @param {number} index */
  #index(index) {
    const kind = this.kinds[index];
    if (kind === KIND.WRITE) {
      const entry = this.numbers[index];
      const writes = this.writes.get(entry);
      if (writes) writes.push(index);
      else this.writes.set(entry, [index]);
    }
    if (kind < KIND.HALT) this.#count(index);
    if ((kind < KIND.HALT || kind === KIND.REMARK) && index >= this.opening.prologue)
      this.steps.push(index);
  }

  /** @param {number} index A transition. */
  #count(index) {
    const [kind, node] = [this.kinds[index], this.nodes[index]];
    const [transitions, totals] = [this.transitions[node], this.totals[node]];
    const previous = transitions.at(-1) ?? -1;
    transitions.push(index);
    if (index < this.opening.prologue) return;
    const ran = this.kinds[previous] === KIND.RUNNING;
    if (ran) totals.time += this.times[index] - this.times[previous];
    if (!isEnding(kind)) return;
    if (kind !== KIND.SKIPPED) totals.runs += 1;
    if (kind === KIND.HALTED) totals.halts += 1;
    if (kind === KIND.FAILURE || kind === KIND.ERROR) totals.failures += 1;
    // A condition that fails on every tick is one failure, and a control only passes one on.
    const isNew = ran || totals.result !== kind;
    const cause = this.numbers[index] > 0 ? this.kinds[index - this.numbers[index]] : undefined;
    const isLeaf = this.outline.nodes[node + 1]?.parent !== node;
    const begins = kind === KIND.FAILURE ? cause !== KIND.FAILURE : kind === KIND.HALTED && isLeaf;
    if (kind === KIND.ERROR || (isNew && begins)) this.marks.push(index);
    totals.result = kind;
  }

  /** @param {number} time */
  positionAt(time) {
    return partition(this.length, (at) => this.times[at] <= time);
  }

  /**
   * A node's last transition before `position`.
   * @param {number} node
   * @param {number} position
   * @returns {number | undefined}
   */
  lastTransition(node, position) {
    return this.transitions[node][countBefore(this.transitions[node], position) - 1];
  }

  /**
   * How a node's latest run ended, unless it is running again.
   * @param {number} node
   * @param {number} position
   */
  lastEnding(node, position) {
    const transitions = this.transitions[node];
    const count = countBefore(transitions, position);
    const recent = transitions.slice(Math.max(0, count - 2), count);
    const last = recent.findLast((at) => this.kinds[at] <= KIND.HALTED);
    return last !== undefined && isEnding(this.kinds[last]) ? last : undefined;
  }

  /**
   * Where the run of an event's node began; undefined if that is forgotten.
   * @param {number} index
   */
  startOf(index) {
    const node = this.nodes[index];
    const previous = this.lastTransition(node, index) ?? -1;
    let start = this.kinds[previous] === KIND.RUNNING ? previous : index;
    if (start < this.opening.prologue) return undefined;
    // A status is known only once the node returns, after what it and its children have done.
    const earliest = Math.max((this.lastTransition(node, start) ?? -1) + 1, this.opening.prologue);
    for (; start > earliest; start--) {
      let above = this.nodes[start - 1];
      while (above > node) above = this.outline.nodes[above].parent ?? -1;
      if (above !== node) break;
    }
    return start;
  }

  /**
   * One hexadecimal display code for each node.
   * @param {number} position
   */
  statusesAt(position) {
    if (this.#drawn.position !== position) {
      const codes = this.transitions.map((_, node) => {
        const last = this.lastTransition(node, position);
        return last === undefined ? "0" : this.kinds[last].toString(16);
      });
      this.#drawn = { position, statuses: codes.join("") };
    }
    return this.#drawn.statuses;
  }

  /**
   * @param {number | undefined} entry
   * @param {number} position
   * @returns {number | undefined}
   */
  lastWrite(entry, position) {
    const writes = this.writes.get(entry ?? -1) ?? [];
    return writes[countBefore(writes, position) - 1];
  }

  /**
   * The causes of a transition or a halt, and what its node said of it.
   * @param {number} index
   */
  details(index) {
    const causes = this.numbers[index] > 0 ? [index - this.numbers[index]] : [];
    let [reason, guard] = /** @type {(string | null)[]} */ ([null, null]);
    for (let at = index + 1; this.kinds[at] >= KIND.ALSO && this.kinds[at] <= KIND.GUARD; at++) {
      if (this.kinds[at] === KIND.ALSO) causes.push(at - this.numbers[at]);
      else if (this.kinds[at] === KIND.REASON) reason = `${this.values[at]}`;
      else guard = `${this.values[at]}`;
    }
    return { causes: causes.filter((cause) => cause >= this.opening.prologue), reason, guard };
  }

  /**
   * For how long a node has been running, in all.
   * @param {number} node
   */
  runningTime(node) {
    const last = this.transitions[node].at(-1) ?? -1;
    const open = this.kinds[last] === KIND.RUNNING ? this.end - this.times[last] : 0;
    return this.totals[node].time + open;
  }

  /**
   * The whole run as one reply, for a saved page.
   * @returns {News}
   */
  toNews() {
    const events = /** @type {Value[]} */ ([]);
    for (let at = 0; at < this.length; at++) {
      const since = this.times[at] - (this.times[at - 1] ?? 0);
      events.push(since, this.nodes[at], this.kinds[at], this.numbers[at], this.values[at]);
    }
    const { id, opening, entries, poses } = this;
    const state = { ...this.state, control: null };
    return {
      cursor: "",
      run: id,
      opening,
      events,
      entries,
      poses,
      state,
      more: false,
      latest: true,
    };
  }
}

/** @param {number} kind */
function isEnding(kind) {
  return (kind >= KIND.SUCCESS && kind <= KIND.ERROR) || kind === KIND.HALTED;
}
