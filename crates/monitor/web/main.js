// Polls the server for frames, and wires the controls.

import { fetchFrame, fetchTree } from "./api.js";
import { Diagram } from "./diagram.js";
import { byId, setText, typed } from "./dom.js";
import { callersOf, showBlackboard, showNode, showRecent, showRobot } from "./panels.js";
import { Timeline } from "./timeline.js";

/** @import { Mode } from "./api.js" */

const POLL_MS = 40;
const RETRY_MS = 500;

/** @type {Awaited<ReturnType<typeof fetchTree>>} */
let tree = { generation: 0, title: "", outline: null, paths: [] };
let mode = /** @type {Mode | "disconnected"} */ ("waiting");
/** Ends the pause between two polls. */
let refresh = () => {};

const canvas = typed("diagram", HTMLCanvasElement);
const search = typed("search", HTMLInputElement);
const diagram = new Diagram(canvas, () => refresh());
const timeline = new Timeline(() => refresh());

/** @param {Mode | "disconnected"} next */
function showMode(next) {
  mode = next;
  byId("mode").className = `pill ${mode}`;
  setText("mode", mode);
}

/** @param {string} statuses */
async function loadTree(statuses) {
  const loaded = await fetchTree();
  if (!loaded.outline) return;
  // A tree that was only restarted keeps its folds, selection and view.
  if (JSON.stringify(loaded.outline) !== JSON.stringify(tree.outline)) {
    await diagram.load(loaded.outline.nodes, statuses);
    find();
  }
  tree = loaded;
  timeline.go({});
  document.title = `${tree.title} · tickwood`;
  setText("title", tree.title);
  setText("summary", `${loaded.outline.nodes.length} nodes`);
  byId("empty").hidden = true;
}

async function poll() {
  const moment = timeline.next();
  const { outline, generation, paths } = tree;
  const selected = diagram.selected;
  const node = selected?.index;
  // A subtree node stands for the subtree, so it shows the blackboard inside.
  const inner = (selected?.node.kind === "SubTree" && selected.children[0]?.node) || selected?.node;
  const scopes =
    outline && inner ? [inner, ...callersOf(outline, inner)].map(({ scope }) => scope) : [0];
  const reply = await fetchFrame({ ...moment, node, scopes: scopes.join() });
  showMode(reply.mode);
  if (!reply.frame) return;
  if (reply.generation !== generation || !outline) return loadTree(reply.frame.statuses);
  diagram.setStatuses(reply.frame.statuses);
  byId("follow").ariaPressed = `${diagram.following}`;
  timeline.show(moment, reply.frame, mode === "live");
  showRobot(paths, reply.frame.trail);
  showNode(outline, reply.frame, node);
  showBlackboard(outline, reply.frame, scopes[0], mode !== "replay");
  showRecent(outline, reply.frame, node);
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
    const hasSubtrees = (tree.outline?.scopes.length ?? 0) > 1;
    diagram.foldWhere(({ node, parent }) =>
      hasSubtrees ? node.kind === "SubTree" : parent?.index === 0,
    );
  },
  unfold: () => diagram.foldWhere(() => false),
  follow: () => diagram.follow(!diagram.following),
};

/** @type {Record<string, (() => unknown) | undefined>} */
const KEYS = {
  f: BUTTONS.fit,
  r: BUTTONS.rotate,
  "+": BUTTONS["zoom-in"],
  "-": BUTTONS["zoom-out"],
  "/": () => search.select(),
  " ": () => timeline.togglePlay(),
  ",": () => timeline.step("back"),
  ".": () => timeline.step("forward"),
  l: () => timeline.go({}),
  Enter: () => diagram.selected && diagram.toggle(diagram.selected),
  Escape: () => diagram.select(null),
};

for (const [id, action] of Object.entries(BUTTONS)) byId(id).onclick = action;

search.oninput = () => find();
search.addEventListener("keydown", (event) => {
  event.stopPropagation();
  if (event.key === "Enter") find(event.shiftKey ? -1 : 1);
});

document.addEventListener("keydown", (event) => {
  const activatesControl =
    [" ", "Enter"].includes(event.key) &&
    event.target instanceof Element &&
    event.target.matches("button, select");
  if (event.ctrlKey || event.metaKey || event.altKey || activatesControl) return;
  const neighbour = event.target === canvas && event.key.startsWith("Arrow") && walk(event.key);
  const action = neighbour ? () => diagram.reveal(neighbour) : KEYS[event.key];
  if (!action) return;
  event.preventDefault();
  action();
});

// On the press, because a live list may have moved on by the release.
byId("recent").onpointerdown = ({ target }) => {
  const position = target instanceof Element && target.closest("tr")?.dataset.position;
  if (position) timeline.go({ position: Number(position) });
};

for (;;) {
  const refreshed = new Promise((resolve) => (refresh = () => resolve(undefined)));
  let pause = POLL_MS;
  try {
    await poll();
  } catch (error) {
    console.warn(error);
    if (mode !== "ended") showMode("disconnected");
    pause = RETRY_MS;
  }
  await Promise.race([refreshed, new Promise((resolve) => setTimeout(resolve, pause))]);
}
