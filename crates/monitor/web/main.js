// Gathers the runs, draws the chosen moment, and wires the controls.

import { momentIn, readAddress, writeAddress } from "./address.js";
import { fetchNews } from "./api.js";
import { Control } from "./control.js";
import { Diagram } from "./diagram.js";
import { byId, onChoice, setText, typed } from "./dom.js";
import { modeOf, showHeader } from "./header.js";
import { showBlackboard, showNode, showRecent, showTimes } from "./panels.js";
import { Plots } from "./plots.js";
import { showRobot } from "./robot.js";
import { KIND, Run } from "./run.js";
import { Timeline } from "./timeline.js";
import { accountOf, rootCause, showWhy } from "./why.js";

/**
 * @import { News } from "./api.js"
 * @import { Connection } from "./header.js"
 */

const RETRY_MS = 500;
/** The server answers twice a second, even with nothing to say. */
const SILENCE_MS = 2000;
/** With more than this, a live run is fetched anew, and so has only what the server remembers. */
const MOST_EVENTS = 1 << 23;
const MOST_RUNS = 200;

/** The page as it was sent, for saving. */
const pristine = /** @type {HTMLElement} */ (document.documentElement.cloneNode(true));
const runs = /** @type {Run[]} */ ([]);
let connection = /** @type {Connection} */ ("connected");
/** The address that is yet to be applied, once the runs have arrived. */
let wanted = /** @type {URLSearchParams | null} */ (readAddress());
/** Whether the list and the steps keep to the selected node. */
let isFiltered = true;
let isRenderDue = false;

const canvas = typed("diagram", HTMLCanvasElement);
const search = typed("search", HTMLInputElement);
const diagram = new Diagram(canvas, () => {
  isFiltered = true;
  refresh();
});
const timeline = new Timeline(refresh);
const plots = new Plots(refresh);
const control = new Control();

function refresh() {
  if (isRenderDue) return;
  isRenderDue = true;
  requestAnimationFrame(() => {
    isRenderDue = false;
    if (timeline.run) render(timeline.run);
    else setText("mode", connection === "connected" ? "waiting" : connection);
  });
}

/** @param {Run} run */
function render(run) {
  const isLatest = run === runs.at(-1);
  // An earlier run gets no news, whatever has become of the connection since.
  const isLeft = !isLatest && run.state.mode === "live";
  const mode = isLeft ? "stale" : modeOf(run, connection);
  const moment = timeline.show(run, ["live", "paused", "stalled"].includes(mode));
  const { selected } = diagram;
  const node = selected?.index;
  // A subtree node stands for the subtree, so it shows the blackboard inside.
  const inner = (selected?.node.kind === "SubTree" && selected.children[0]) || selected;
  const scope = inner?.node.scope ?? 0;
  const effect = effectAt(run, moment.position, node);
  const callout = node !== undefined && effect !== undefined ? accountOf(run, effect) : "";
  const { breakpoints = [], held = null } = run.state.control ?? {};
  diagram.show(run.statusesAt(moment.position), { breakpoints, held, callout });
  byId("follow").ariaPressed = `${diagram.following}`;
  byId("only").hidden = node === undefined;
  byId("only").ariaPressed = `${isFiltered}`;
  showHeader(run, runs, mode);
  control.show(run, isLatest && connection === "connected", node, scope);
  showWhy(run, effect);
  showRobot(run, moment.time);
  showNode(run, moment, node);
  showBlackboard(run, moment, scope);
  showRecent(run, moment, stepsOf(run));
  showTimes(run);
  plots.show(run, moment);
  if (!wanted) writeAddress(run, { isLatest, moment: timeline.chosen, node, plots: plots.names });
}

/**
 * What there is to explain: how the selected node last ended, or else how the run did.
 * @param {Run} run
 * @param {number} position
 * @param {number | undefined} node
 */
function effectAt(run, position, node) {
  const ending = run.ending !== null && run.ending < position ? run.ending : undefined;
  const effect = node === undefined ? ending : run.lastEnding(node, position);
  const isPlain = effect !== undefined && run.kinds[effect] === KIND.SUCCESS;
  return isPlain && !run.details(effect).guard ? undefined : effect;
}

/** @param {Run} run */
function stepsOf(run) {
  return diagram.selected && isFiltered ? run.transitions[diagram.selected.index] : run.steps;
}

/** @param {Run} run */
function display(run) {
  // A tree that was only restarted keeps its folds, selection and view.
  if (JSON.stringify(run.outline) !== JSON.stringify(timeline.run?.outline)) {
    diagram.load(run.outline, run.statusesAt(run.length));
    find();
  }
  timeline.run = run;
  timeline.go(null);
  byId("empty").hidden = true;
}

/** @param {URLSearchParams} address */
function applyAddress(address) {
  const run = runs.find(({ id }) => `${id}` === address.get("run")) ?? runs.at(-1);
  if (!run) return;
  display(run);
  timeline.go(momentIn(address, run));
  plots.names = address.getAll("plot");
  const box = diagram.boxes.find(({ node }) => `${node.uid}` === address.get("node"));
  if (box) diagram.reveal(box);
  else diagram.select(null);
}

/** @param {News} news */
function receive(news) {
  const isFollowing = !timeline.run || (timeline.run === runs.at(-1) && !timeline.chosen);
  let at = runs.findIndex(({ id }) => id === news.run);
  if (news.opening) {
    if (at < 0) at = runs.length;
    runs[at] = new Run(news.run, news.opening, news.state);
  }
  const run = runs[at];
  if (!run) return;
  const wasHeld = run.state.control?.held;
  run.add(news);
  const isReplaced = timeline.run?.id === run.id;
  if (run !== timeline.run && (isFollowing || isReplaced)) display(run);
  if (wanted && news.latest && !news.more) {
    if (`${wanted}`) applyAddress(wanted);
    wanted = null;
  }
  const held = run.state.control?.held ?? -1;
  if (run === timeline.run && held >= 0 && held !== wasHeld) {
    timeline.go(null);
    point(held);
  }
  const earlier = () => runs.slice(0, -1).reduce((sum, { length }) => sum + length, 0);
  while (runs[0] !== timeline.run && (runs.length > MOST_RUNS || earlier() > MOST_EVENTS))
    runs.shift();
  refresh();
}

/** @param {Connection} next */
function setConnection(next) {
  if (connection !== next) refresh();
  connection = next;
}

async function listen() {
  let cursor = "";
  /** @type {number | undefined} */
  let timer;
  const hear = () => {
    clearTimeout(timer);
    timer = setTimeout(() => setConnection("not responding"), SILENCE_MS);
    setConnection("connected");
  };
  for (;;) {
    const news = await fetchNews(cursor, hear).catch(async (error) => {
      clearTimeout(timer);
      setConnection(error.name === "AbortError" ? "not responding" : "disconnected");
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      return null;
    });
    if (!news) continue;
    receive(news);
    const isTooLong = news.state.mode === "live" && (runs.at(-1)?.length ?? 0) > MOST_EVENTS;
    cursor = isTooLong ? "" : news.cursor;
  }
}

/**
 * Selects a node without keeping the list and the steps to it.
 * @param {number} node
 */
function point(node) {
  if (!diagram.boxes[node]) return;
  diagram.reveal(diagram.boxes[node]);
  isFiltered = false;
}

/** @param {number | undefined} index */
function visitEvent(index) {
  if (index === undefined || !timeline.run) return;
  timeline.goTo(index);
  point(timeline.run.nodes[index]);
}

/** @param {1 | -1} direction */
function stepOnce(direction) {
  const { run } = timeline;
  if (!run) return;
  const { position } = timeline.now();
  const steps = stepsOf(run);
  // What follows the transition that is shown, such as a write, is no step of its own.
  const shown = steps.findLast((index) => index < position);
  if (direction < 0 && shown !== undefined) timeline.goTo(shown);
  if (timeline.step(steps, direction) === undefined && direction < 0)
    timeline.go({ time: run.start, position: 0 });
}

function save() {
  if (!timeline.run) return;
  const page = /** @type {HTMLElement} */ (pristine.cloneNode(true));
  // Without `<`, nothing in the run can end its element.
  const text = JSON.stringify([timeline.run.toNews()]).replaceAll("<", "\\u003c");
  page.querySelector("#saved")?.replaceChildren(text);
  const anchor = document.createElement("a");
  // eslint-disable-next-line no-restricted-properties -- It is read, not written.
  anchor.href = URL.createObjectURL(new Blob(["<!doctype html>", page.outerHTML]));
  anchor.download = `${timeline.run.opening.title}.html`;
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
}

/** Marks the matches of the search box, and moves by `step` among them. */
function find(step = 0) {
  diagram.search(search.value);
  const matches = [...(diagram.matches ?? [])];
  let at = diagram.selected ? matches.indexOf(diagram.selected) : -1;
  if (step !== 0 && matches.length > 0) {
    at = (Math.max(at + step, -1) + matches.length) % matches.length;
    diagram.reveal(matches[at]);
  }
  setText(
    "matches",
    !diagram.matches ? "" : at < 0 ? `${matches.length} found` : `${at + 1} of ${matches.length}`,
  );
}

/** @param {string} key An arrow key. */
function walk(key) {
  const box = diagram.selected;
  if (!box) return diagram.boxes[0];
  const order = diagram.sideways
    ? ["Left", "Right", "Up", "Down"]
    : ["Up", "Down", "Left", "Right"];
  const siblings = box.parent?.children ?? [];
  const at = siblings.indexOf(box);
  return [box.parent, box.children[0], siblings[at - 1], siblings[at + 1]][
    order.indexOf(key.replace("Arrow", ""))
  ];
}

/** @type {Record<string, () => unknown>} */
const BUTTONS = {
  fit: () => diagram.fit(),
  "zoom-in": () => diagram.camera.zoom(1.4),
  "zoom-out": () => diagram.camera.zoom(1 / 1.4),
  rotate: () => diagram.rotate(),
  fold: () => {
    const hasSubtrees = (timeline.run?.outline.scopes.length ?? 0) > 1;
    diagram.foldWhere(({ node, parent }) =>
      hasSubtrees ? node.kind === "SubTree" : parent?.index === 0,
    );
  },
  unfold: () => diagram.foldWhere(() => false),
  follow: () => diagram.follow(!diagram.following),
  back: () => stepOnce(-1),
  forward: () => stepOnce(1),
  "previous-failure": () => visitEvent(timeline.step(timeline.run?.marks ?? [], -1)),
  "next-failure": () => {
    const marks = timeline.run?.marks ?? [];
    visitEvent(timeline.step(marks, 1) ?? marks[0]);
  },
  result: () => {
    const { run } = timeline;
    if (run && run.ending !== null) visitEvent(rootCause(run, run.ending));
  },
  only: () => (isFiltered = !isFiltered),
  save,
};

/** @type {Record<string, (() => unknown) | undefined>} */
const KEYS = {
  f: BUTTONS.fit,
  r: BUTTONS.rotate,
  "+": BUTTONS["zoom-in"],
  "-": BUTTONS["zoom-out"],
  "/": () => search.select(),
  " ": () => timeline.togglePlay(),
  ",": BUTTONS.back,
  ".": BUTTONS.forward,
  "[": BUTTONS["previous-failure"],
  "]": BUTTONS["next-failure"],
  l: () => timeline.go(null),
  b: () => control.toggleBreakpoint(),
  enter: () => diagram.selected && diagram.toggle(diagram.selected),
  escape: () => diagram.select(null),
};

for (const [id, action] of Object.entries(BUTTONS)) {
  byId(id).onclick = () => {
    action();
    refresh();
  };
}

search.oninput = () => find();
search.addEventListener("keydown", (event) => {
  if (event.key === "Enter") find(event.shiftKey ? -1 : 1);
  if (event.key !== "Escape") return;
  search.value = "";
  find();
  canvas.focus();
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  const own = [" ", "Enter"].includes(key) ? "button, select" : "select";
  const isTaken = target instanceof Element && target.matches(`${own}, input:not(#scrub)`);
  // Some keyboards need Alt or AltGr for the brackets.
  const isChord = (event.ctrlKey || event.altKey) && !["[", "]"].includes(key);
  if (isChord || event.metaKey || isTaken) return;
  const neighbour = target === canvas && key.startsWith("Arrow") && walk(key);
  const action = neighbour ? () => diagram.reveal(neighbour) : KEYS[key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  action();
});

onChoice(document.body, ({ event, node, plot }) => {
  if (event) visitEvent(Number(event));
  if (node) point(Number(node));
  if (plot) plots.toggle(plot);
});

byId("plots").onpointerdown = ({ target, clientX }) => {
  const bounds = target instanceof Element && target.closest("svg")?.getBoundingClientRect();
  if (bounds) timeline.seek((clientX - bounds.left) / bounds.width);
};

byId("runs").onchange = () => {
  const run = runs.find(({ id }) => `${id}` === typed("runs", HTMLSelectElement).value);
  if (run) display(run);
};

addEventListener("hashchange", () => applyAddress(readAddress()));

const saved = /** @type {News[]} */ (JSON.parse(byId("saved").textContent || "[]"));
if (saved.length > 0) connection = "saved";
else listen();
saved.forEach(receive);
refresh();
