// The drawn tree: what is folded, selected and found, and where it all is.

import { fetchLayout } from "./api.js";
import { Camera } from "./camera.js";
import { Painter, TOGGLE_RADIUS, togglePoint } from "./paint.js";

/**
 * @import { Point, TreeNode } from "./api.js"
 * @import { Bounds } from "./camera.js"
 * @import { Box } from "./paint.js"
 * @typedef {{visible: Box[], sideways: boolean, corners: Point[], bounds: Bounds}} Arrangement
 */

/** A tree that would have to be smaller than this to fit opens on its running node instead. */
const SMALLEST_OPENING_SCALE = 0.4;
const COMFORTABLE_SCALE = 0.8;
/** A tree with more nodes than this opens folded, to about `OVERVIEW_NODES`, and follows the run. */
const LARGE_TREE = 150;
const OVERVIEW_NODES = 40;
const RUNNING = "1";

export class Diagram {
  /** @type {Box[]} */
  boxes = [];
  /** @type {Box[]} */
  visible = [];
  /** @type {Box | null} */
  selected = null;
  /** @type {Set<Box> | null} */
  matches = null;
  sideways = false;
  statuses = "";
  /** Whether the view keeps the running node in sight. Moving about by hand ends it. */
  following = false;
  /** @type {Bounds} */
  #bounds = { left: 0, top: 0, right: 1, bottom: 1 };
  /**
   * What following has unfolded, and will fold again.
   * @type {Set<Box>}
   */
  #lent = new Set();
  #drawRequested = false;
  #latestLayout = 0;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {() => void} onSelect
   */
  constructor(canvas, onSelect) {
    this.onSelect = onSelect;
    this.painter = new Painter(canvas);
    this.camera = new Camera(canvas, {
      moved: () => this.redraw(),
      clicked: (x, y) => this.#click(x, y),
    });
    canvas.addEventListener("pointerdown", () => (this.following = false));
    canvas.addEventListener("dblclick", () => this.selected && this.toggle(this.selected));
    new ResizeObserver(() => (this.camera.fitted ? this.fit() : this.redraw())).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw());
  }

  /**
   * Shows a tree in the direction in which it comes out larger.
   * @param {TreeNode[]} nodes
   * @param {string} statuses
   */
  async load(nodes, statuses) {
    /** @type {Box[]} */
    const boxes = [];
    for (const [index, node] of nodes.entries()) {
      const parent = node.parent === null ? null : boxes[node.parent];
      const box = {
        index,
        node,
        parent,
        children: [],
        descendants: 0,
        folded: false,
        x: 0,
        y: 0,
        ...this.painter.measure(node),
      };
      parent?.children.push(box);
      boxes.push(box);
    }
    for (const { parent, descendants } of boxes.toReversed()) {
      if (parent) parent.descendants += descendants + 1;
    }
    const following = boxes.length > LARGE_TREE;
    this.#lent.clear();
    if (following) {
      foldToOverview(boxes);
      this.#unfoldRunning(boxes, statuses);
    }
    const [down, across] = await Promise.all([arrange(boxes, false), arrange(boxes, true)]);
    const [downScale, acrossScale] = [down, across].map(({ bounds }) =>
      this.camera.scaleToFit(bounds),
    );
    this.#latestLayout += 1;
    Object.assign(this, { boxes, statuses, following, selected: null, matches: null });
    this.#apply(downScale >= Math.min(COMFORTABLE_SCALE, acrossScale) ? down : across);
    this.fit();
    if (this.camera.scale < SMALLEST_OPENING_SCALE) {
      const { x, y } = this.#runningBox() ?? boxes[0];
      this.camera.moveTo(
        this.sideways ? (this.#bounds.left + this.#bounds.right) / 2 : x,
        y,
        COMFORTABLE_SCALE,
      );
      this.#bringIntoView(this.#runningBox() ?? boxes[0]);
    }
  }

  /** @param {string} statuses */
  setStatuses(statuses) {
    if (statuses === this.statuses) return;
    this.statuses = statuses;
    this.follow(this.following);
    this.redraw();
  }

  /** @param {boolean} following */
  async follow(following) {
    this.following = following;
    if (!following) return;
    const fitted = this.camera.fitted;
    if (this.#unfoldRunning(this.boxes, this.statuses)) {
      await this.#rearrange(this.sideways);
      if (fitted) this.fit();
    }
    const running = this.#runningBox();
    if (running) this.#bringIntoView(running);
  }

  /**
   * Returns whether any fold changed. While nothing runs, the last branch stays open.
   * @param {Box[]} boxes
   * @param {string} statuses
   */
  #unfoldRunning(boxes, statuses) {
    const opening = boxes.filter((box) => box.folded && statuses[box.index] === RUNNING);
    if (opening.length === 0) return false;
    for (const box of [...this.#lent, ...opening]) {
      box.folded = statuses[box.index] !== RUNNING;
      if (box.folded) this.#lent.delete(box);
      else this.#lent.add(box);
    }
    return true;
  }

  fit() {
    this.camera.fit(this.#bounds);
  }

  async rotate() {
    await this.#rearrange(!this.sideways);
    this.fit();
  }

  /** @param {(box: Box) => boolean} shouldFold */
  async foldWhere(shouldFold) {
    this.following = false;
    for (const box of this.boxes) box.folded = box.children.length > 0 && shouldFold(box);
    this.#lent.clear();
    await this.#rearrange(this.sideways);
    this.fit();
  }

  /**
   * Folds or unfolds a node, which stays where it is on the screen.
   * @param {Box} box
   */
  async toggle(box) {
    this.following = false;
    if (box.children.length === 0) return;
    box.folded = !box.folded;
    const { x, y } = box;
    await this.#rearrange(this.sideways);
    this.camera.moveTo(this.camera.x + box.x - x, this.camera.y + box.y - y);
  }

  /** @param {Box | null} box */
  select(box) {
    this.selected = box;
    this.redraw();
    this.onSelect();
  }

  /**
   * Selects a node, and unfolds and moves whatever it takes to see it.
   * @param {Box} box
   */
  async reveal(box) {
    this.following = false;
    this.select(box);
    let hidden = false;
    for (let above = box.parent; above; above = above.parent) {
      hidden ||= above.folded;
      above.folded = false;
    }
    if (hidden) await this.#rearrange(this.sideways);
    if (this.camera.scale < SMALLEST_OPENING_SCALE)
      this.camera.moveTo(box.x, box.y, COMFORTABLE_SCALE);
    this.#bringIntoView(box);
  }

  /**
   * Marks the nodes whose path, type or ports contain the text.
   * @param {string} text
   */
  search(text) {
    const wanted = text.trim().toLowerCase();
    /** @param {Box} box */
    const matches = ({ node }) =>
      [node.name, node.id, wanted.includes("/") ? node.path : "", ...node.attributes.flat()].some(
        (part) => part.toLowerCase().includes(wanted),
      );
    this.matches = wanted ? new Set(this.boxes.filter(matches)) : null;
    this.redraw();
  }

  redraw() {
    if (this.#drawRequested) return;
    this.#drawRequested = true;
    requestAnimationFrame(() => {
      this.#drawRequested = false;
      this.painter.draw(this, this.camera);
      // Lets a script that drives the page see what has been drawn.
      this.painter.canvas.dataset.statuses = this.statuses;
      this.painter.canvas.dataset.visible = `${this.visible.length}`;
    });
  }

  #runningBox() {
    return this.visible.findLast((box) => this.statuses[box.index] === RUNNING);
  }

  /** @param {Box} box */
  #bringIntoView({ x, y, width, height }) {
    const { left, top, right, bottom } = this.camera.view();
    const outsideX = x - width / 2 < left || x + width / 2 > right;
    const outsideY = y - height < top || y + height > bottom;
    if (outsideX || outsideY)
      this.camera.moveTo(outsideX ? x : this.camera.x, outsideY ? y : this.camera.y);
  }

  /** @param {boolean} sideways */
  async #rearrange(sideways) {
    const layout = ++this.#latestLayout;
    const arrangement = await arrange(this.boxes, sideways);
    if (layout === this.#latestLayout) this.#apply(arrangement);
  }

  /** @param {Arrangement} arrangement */
  #apply({ visible, sideways, corners, bounds }) {
    visible.forEach((box, at) => {
      box.x = corners[at][0] + box.width / 2;
      box.y = corners[at][1] + box.height / 2;
    });
    Object.assign(this, { visible, sideways });
    this.#bounds = bounds;
    this.redraw();
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  #click(x, y) {
    const toggled = this.visible.find((box) => {
      const [toggleX, toggleY] = togglePoint(box, this.sideways);
      const reach = box.folded ? 2 * TOGGLE_RADIUS : TOGGLE_RADIUS;
      return (
        box.children.length > 0 &&
        Math.abs(x - toggleX) <= reach &&
        Math.abs(y - toggleY) <= TOGGLE_RADIUS
      );
    });
    if (toggled) this.toggle(toggled);
    else
      this.select(
        this.visible.find(
          (box) => Math.abs(x - box.x) <= box.width / 2 && Math.abs(y - box.y) <= box.height / 2,
        ) ?? null,
      );
  }
}

/**
 * Lays out the boxes that no folded node hides. Those of one depth line up towards the root.
 * @param {Box[]} boxes
 * @param {boolean} sideways
 * @returns {Promise<Arrangement>}
 */
async function arrange(boxes, sideways) {
  /** @type {Map<Box | null, {at: number, depth: number}>} */
  const places = new Map();
  const visible = [];
  /** @type {number[]} */
  const rowSizes = [];
  for (
    let index = 0;
    index < boxes.length;
    index += 1 + (boxes[index].folded ? boxes[index].descendants : 0)
  ) {
    const box = boxes[index];
    const depth = (places.get(box.parent)?.depth ?? -1) + 1;
    places.set(box, { at: visible.length, depth });
    rowSizes[depth] = Math.max(rowSizes[depth] ?? 0, sideways ? box.width : box.height);
    visible.push(box);
  }
  const centres = await fetchLayout(
    visible.map((box) => [box.width, box.height, places.get(box.parent)?.at ?? null]),
    sideways,
  );
  const bounds = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
  const corners = visible.map((box, at) => {
    const rowSize = rowSizes[places.get(box)?.depth ?? 0];
    const left = centres[at][0] - (sideways ? rowSize : box.width) / 2;
    const top = centres[at][1] - (sideways ? box.height : rowSize) / 2;
    bounds.left = Math.min(bounds.left, left);
    bounds.top = Math.min(bounds.top, top);
    bounds.right = Math.max(bounds.right, left + box.width);
    bounds.bottom = Math.max(bounds.bottom, top + box.height);
    return /** @type {Point} */ ([left, top]);
  });
  return { visible, sideways, corners, bounds };
}

/**
 * Leaves as many levels open as make an overview, and at least the root's children.
 * @param {Box[]} boxes
 */
function foldToOverview(boxes) {
  for (const box of boxes) box.folded = box.parent !== null && box.children.length > 0;
  let level = boxes[0].children;
  let shown = 1 + level.length;
  while (level.length > 0) {
    const below = level.flatMap((box) => box.children);
    shown += below.length;
    if (shown > OVERVIEW_NODES) return;
    for (const box of level) box.folded = false;
    level = below;
  }
}
