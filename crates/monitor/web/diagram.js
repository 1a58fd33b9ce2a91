// The drawn tree: what is folded, selected and found, and where it all is.

import { Camera } from "./camera.js";
import { byId, setText } from "./dom.js";
import { arrange } from "./layout.js";
import { Painter, TOGGLE_RADIUS, togglePoint } from "./paint.js";

/**
 * @import { Outline } from "./api.js"
 * @import { Bounds } from "./camera.js"
 * @import { Box } from "./paint.js"
 * @import { Arrangement } from "./layout.js"
 */

/** A tree that would have to be smaller than this to fit opens on its running node instead. */
const SMALLEST_OPENING_SCALE = 0.45;
const COMFORTABLE_SCALE = 0.8;
/** A node that is looked for is shown at least this large. */
const READING_SCALE = 0.9;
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
  /** @type {number[]} */
  breakpoints = [];
  /** @type {number | null} */
  held = null;
  /** What stands beside the selected node. */
  callout = "";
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
   * @param {Outline} outline
   * @param {string} statuses
   */
  load({ nodes, models }, statuses) {
    const ports = new Map(models.map((model) => [model.id, model.ports]));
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
        ...this.painter.measure(node, ports.get(node.id) ?? []),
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
    const [down, across] = [arrange(boxes, false), arrange(boxes, true)];
    const [downScale, acrossScale] = [down, across].map(({ bounds }) =>
      this.camera.scaleToFit(bounds),
    );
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

  /**
   * @param {string} statuses
   * @param {{breakpoints: number[], held: number | null, callout: string}} marks
   */
  show(statuses, marks) {
    const { breakpoints, held, callout } = this;
    const hasChanged = statuses !== this.statuses;
    if (!hasChanged && JSON.stringify(marks) === JSON.stringify({ breakpoints, held, callout }))
      return;
    Object.assign(this, marks, { statuses });
    if (hasChanged) this.follow(this.following);
    this.#draw();
  }

  /** @param {boolean} following */
  follow(following) {
    this.following = following;
    if (!following) return;
    const fitted = this.camera.fitted;
    if (this.#unfoldRunning(this.boxes, this.statuses)) {
      this.#rearrange(this.sideways);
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

  rotate() {
    this.#rearrange(!this.sideways);
    this.fit();
  }

  /** @param {(box: Box) => boolean} shouldFold */
  foldWhere(shouldFold) {
    this.following = false;
    for (const box of this.boxes) box.folded = box.children.length > 0 && shouldFold(box);
    this.#lent.clear();
    this.#rearrange(this.sideways);
    this.fit();
  }

  /**
   * Folds or unfolds a node, which stays where it is on the screen.
   * @param {Box} box
   */
  toggle(box) {
    this.following = false;
    if (box.children.length === 0) return;
    box.folded = !box.folded;
    const { x, y } = box;
    this.#rearrange(this.sideways);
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
  reveal(box) {
    this.following = false;
    this.select(box);
    let hidden = false;
    for (let above = box.parent; above; above = above.parent) {
      hidden ||= above.folded;
      above.folded = false;
    }
    if (hidden) this.#rearrange(this.sideways);
    if (this.camera.scale < READING_SCALE) {
      this.camera.moveTo(box.x, box.y, READING_SCALE);
      this.camera.keepWithin(this.#bounds);
    }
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
    requestAnimationFrame(() => this.#drawRequested && this.#draw());
  }

  #draw() {
    this.#drawRequested = false;
    this.painter.draw(this, this.camera);
    this.#placeCallout();
    // Lets a script that drives the page see what has been drawn.
    const { statuses, visible, camera } = this;
    Object.assign(camera.canvas.dataset, {
      statuses,
      visible: visible.length,
      scale: camera.scale,
    });
  }

  #placeCallout() {
    const [callout, box, { scale, canvas }] = [byId("callout"), this.selected, this.camera];
    const { left, top, right, bottom } = this.camera.view();
    const isInView = box && box.x > left && box.x < right && box.y > top && box.y < bottom;
    callout.hidden = !isInView || !this.callout || !this.visible.includes(box);
    if (!box || callout.hidden) return;
    setText("callout", this.callout);
    const [x, y] = [(box.x - left) * scale, (box.y - top) * scale];
    const [reachX, reachY] = [box.width, box.height].map((side) => (side / 2) * scale + 12);
    const { offsetWidth: width, offsetHeight: height } = callout;
    // Where a leaf's children would be, it hides nothing.
    const isBeside = this.sideways && x + reachX + width < canvas.clientWidth;
    const under = y + reachY + height < canvas.clientHeight ? y + reachY : y - reachY - height;
    const centred = Math.max(4, Math.min(x - width / 2, canvas.clientWidth - width - 4));
    const corner =
      isBeside && box.children.length === 0 ? [x + reachX, y - height / 2] : [centred, under];
    callout.style.translate = `${corner[0]}px ${corner[1]}px`;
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
  #rearrange(sideways) {
    this.#apply(arrange(this.boxes, sideways));
  }

  /** @param {Arrangement} arrangement */
  #apply({ visible, sideways, centres, bounds }) {
    visible.forEach((box, at) => ([box.x, box.y] = centres[at]));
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
