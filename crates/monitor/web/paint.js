// Measures and draws the tree on a canvas. Only what is in view is drawn, and small boxes lose
// their text, so a frame stays cheap with thousands of nodes.

import { decodeStatus } from "./api.js";
import { labelOf } from "./label.js";

/**
 * @import { Port, Status, TreeNode } from "./api.js"
 * @import { Camera } from "./camera.js"
 *
 * @typedef {object} Box
 * @property {number} index
 * @property {TreeNode} node
 * @property {Box | null} parent
 * @property {Box[]} children
 * @property {number} descendants
 * @property {boolean} folded
 * @property {string[]} title One or two lines.
 * @property {string[]} details
 * @property {number} width
 * @property {number} height
 * @property {number} x Of the centre.
 * @property {number} y
 *
 * @typedef {object} Scene
 * @property {Box[]} visible
 * @property {boolean} sideways
 * @property {string} statuses
 * @property {Box | null} selected
 * @property {Set<Box> | null} matches
 * @property {number[]} breakpoints
 * @property {number | null} held
 */

const TITLE_FONT = "600 13px system-ui, sans-serif";
const DETAIL_FONT = "11px system-ui, sans-serif";
const GLYPH_FONT = "600 13px system-ui, sans-serif";
const GLYPH_WIDTH = 26;
const LINE_HEIGHT = 15;
/** From the edge of a child to the line that joins it to its siblings. */
const STEM = 15;
export const TOGGLE_RADIUS = 8;
/** Below this scale text cannot be read. */
export const READABLE_SCALE = 0.3;

/** @type {[RegExp, string][]} */
const CONTROL_GLYPHS = [
  [/Parallel/, "⇉"],
  [/Sequence/, "→"],
  [/Fallback|Recovery/, "?"],
  [/./s, "⋔"],
];
const GLYPHS = { Action: "▸", Condition: "○", Decorator: "◇", SubTree: "▣" };
/** A mark as well as a colour, for those who cannot tell red from green. */
const MARKS = { idle: "", running: "", success: "✓", failure: "✕", skipped: "»", error: "!" };

export class Painter {
  /** @type {Record<string, string>} */
  #colours = {};
  /** @type {Map<string, number>} */
  #widths = new Map();

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  }

  /**
   * The text and size of a node's box.
   * @param {TreeNode} node
   * @param {Port[]} ports
   */
  measure(node, ports) {
    const { title, details } = labelOf(node, ports);
    const text = Math.max(
      ...title.map((line) => this.#width(TITLE_FONT, line)),
      ...details.map((line) => this.#width(DETAIL_FONT, line)),
    );
    const height = 14 + LINE_HEIGHT * (title.length + details.length);
    return { title, details, width: Math.ceil(GLYPH_WIDTH + text + 10), height };
  }

  /**
   * @param {string} font
   * @param {string} text
   */
  #width(font, text) {
    let width = this.#widths.get(font + text);
    if (width === undefined) {
      this.pen.font = font;
      width = this.pen.measureText(text).width;
      this.#widths.set(font + text, width);
    }
    return width;
  }

  /**
   * @param {Scene} scene
   * @param {Camera} camera
   */
  draw(scene, camera) {
    const { canvas, pen } = this;
    const style = getComputedStyle(canvas);
    for (const name of [
      "panel",
      "edge",
      "text",
      "muted",
      "accent",
      "running",
      "success",
      "failure",
      "skipped",
      "error",
    ]) {
      this.#colours[name] = style.getPropertyValue(`--${name}`);
    }
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
      Math.round(side * devicePixelRatio),
    );
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    const view = camera.view();
    const zoom = camera.scale * devicePixelRatio;
    pen.resetTransform();
    pen.clearRect(0, 0, width, height);
    pen.setTransform(zoom, 0, 0, zoom, -view.left * zoom, -view.top * zoom);
    pen.textBaseline = "middle";

    /** @type {(a: Box, b: Box) => boolean} */
    const spanInView = (a, b) =>
      Math.max(a.x, b.x) + a.width > view.left &&
      Math.min(a.x, b.x) - a.width < view.right &&
      Math.max(a.y, b.y) + a.height > view.top &&
      Math.min(a.y, b.y) - a.height < view.bottom;
    /** @param {Box} box */
    const statusOf = (box) => decodeStatus(parseInt(scene.statuses[box.index] ?? "0", 16));

    const [quiet, running] = [new Path2D(), new Path2D()];
    for (const box of scene.visible) {
      if (box.parent && spanInView(box, box.parent)) {
        traceEdge(
          statusOf(box).now === "running" ? running : quiet,
          box.parent,
          box,
          scene.sideways,
        );
      }
    }
    this.#stroke(quiet, "edge", Math.max(1.25, 0.5 / camera.scale));
    this.#stroke(running, "running", Math.max(2.5, 1.5 / camera.scale));
    for (const box of scene.visible.filter((box) => spanInView(box, box))) {
      if (camera.scale < READABLE_SCALE) this.#drawBlock(box, statusOf(box), scene, camera.scale);
      else this.#drawBox(box, statusOf(box), scene);
    }
    pen.globalAlpha = 1;
  }

  /**
   * @param {Path2D} path
   * @param {string} colour
   * @param {number} width
   */
  #stroke(path, colour, width) {
    Object.assign(this.pen, { strokeStyle: this.#colours[colour], lineWidth: width });
    this.pen.stroke(path);
  }

  /**
   * @param {Path2D} path
   * @param {string} colour
   */
  #fill(path, colour) {
    this.pen.fillStyle = this.#colours[colour];
    this.pen.fill(path);
  }

  /**
   * @param {string} text
   * @param {{font: string, colour: string, x: number, y: number, align?: CanvasTextAlign}} look
   */
  #write(text, { font, colour, x, y, align = "left" }) {
    Object.assign(this.pen, { font, fillStyle: this.#colours[colour], textAlign: align });
    this.pen.fillText(text, x, y);
  }

  /**
   * A node seen from afar. One that matters never shrinks below a few pixels.
   * @param {Box} box
   * @param {{now: Status, before: Status}} status
   * @param {Scene} scene
   * @param {number} scale
   */
  #drawBlock(box, { now, before }, { selected, matches }, scale) {
    const marked = box === selected || matches?.has(box);
    const status = now === "idle" ? before : now;
    const least = (marked || ["running", "failure", "error"].includes(now) ? 6 : 1) / scale;
    const [width, height] = [Math.max(box.width, least), Math.max(box.height, least)];
    this.pen.fillStyle = this.#colours[marked ? "accent" : status === "idle" ? "edge" : status];
    this.pen.globalAlpha = marked || now !== "idle" ? 1 : 0.5;
    this.pen.fillRect(box.x - width / 2, box.y - height / 2, width, height);
  }

  /**
   * @param {Box} box
   * @param {{now: Status, before: Status}} status
   * @param {Scene} scene
   */
  #drawBox(box, { now, before }, { selected, matches, sideways, breakpoints, held }) {
    const { pen } = this;
    const { node, x, y, width, height } = box;
    const active = now !== "idle";
    const status = active ? now : before === "running" ? "idle" : before;
    const opacity = matches && !matches.has(box) ? 0.6 : 1;
    const shape = outline(box, 0);

    pen.globalAlpha = 1;
    this.#fill(shape, "panel");
    if (status !== "idle") {
      pen.globalAlpha = opacity * (active ? 0.16 : 0.07);
      this.#fill(shape, status);
    }
    pen.globalAlpha = opacity * (active || status === "idle" ? 1 : 0.5);
    this.#stroke(shape, status === "idle" ? "edge" : status, active ? 2 : 1.25);
    pen.globalAlpha = opacity;
    if (box === selected || matches?.has(box))
      this.#stroke(outline(box, 4), "accent", box === selected ? 2.5 : 1.25);

    const left = x - width / 2;
    const glyph =
      node.kind === "Control"
        ? CONTROL_GLYPHS.find(([id]) => id.test(node.id))?.[1]
        : GLYPHS[node.kind];
    this.#write(glyph ?? "", {
      font: GLYPH_FONT,
      colour: "muted",
      x: left + 14,
      y,
      align: "center",
    });
    [...box.title, ...box.details].forEach((text, line) => {
      const look =
        line < box.title.length
          ? { font: TITLE_FONT, colour: "text" }
          : { font: DETAIL_FONT, colour: "muted" };
      this.#write(text, {
        ...look,
        x: left + GLYPH_WIDTH,
        y: y - height / 2 + LINE_HEIGHT * (line + 1),
      });
    });
    if (MARKS[status]) {
      this.#drawBadge(
        MARKS[status],
        [x + width / 2 - 4, y - height / 2 + 2],
        active ? status : "panel",
        active ? "panel" : status,
      );
    }
    if (breakpoints.includes(box.index))
      this.#drawBadge("●", [left + 4, y - height / 2 + 2], "panel", "failure");
    if (box.index === held) this.#drawBadge("held", [x, y - height / 2 - 3], "accent", "panel");
    if (box.children.length > 0) {
      const label = box.folded ? `+${box.descendants}` : "−";
      this.#drawBadge(
        label,
        togglePoint(box, sideways),
        box.folded ? "muted" : "panel",
        box.folded ? "panel" : "muted",
      );
    }
  }

  /**
   * @param {string} text
   * @param {[number, number]} centre
   * @param {string} background
   * @param {string} colour
   */
  #drawBadge(text, [x, y], background, colour) {
    const width = text.length === 1 ? 13 : this.#width(DETAIL_FONT, text) + 8;
    const shape = new Path2D();
    shape.roundRect(x - width / 2, y - 6.5, width, 13, 6.5);
    this.#fill(shape, background);
    this.#stroke(shape, background === "panel" ? "edge" : background, 1);
    this.#write(text, { font: DETAIL_FONT, colour, x, y: y + 0.5, align: "center" });
  }
}

/**
 * Where the button that folds a node's children is.
 * @param {Box} box
 * @param {boolean} sideways
 * @returns {[number, number]}
 */
export function togglePoint({ x, y, width, height, folded }, sideways) {
  if (!sideways) return [x, y + height / 2 + 3];
  return folded ? [x + width / 2 - 4, y + height / 2 - 3] : [x + width / 2 + 3, y];
}

/**
 * @param {Box} box
 * @param {number} margin
 */
function outline({ node, x, y, width, height }, margin) {
  const path = new Path2D();
  const radius = node.kind === "Condition" ? height / 2 : 6;
  path.roundRect(
    x - width / 2 - margin,
    y - height / 2 - margin,
    width + 2 * margin,
    height + 2 * margin,
    radius + margin,
  );
  return path;
}

/**
 * An elbow that turns in the gap before the children's row.
 * @param {Path2D} path
 * @param {Box} parent
 * @param {Box} child
 * @param {boolean} sideways
 */
function traceEdge(path, parent, child, sideways) {
  const radius = Math.min(8, Math.abs(sideways ? child.y - parent.y : child.x - parent.x));
  path.moveTo(parent.x, parent.y);
  if (sideways) {
    const turn = child.x - child.width / 2 - STEM;
    path.lineTo(turn, parent.y);
    path.arcTo(turn, child.y, child.x, child.y, radius);
  } else {
    const turn = child.y - child.height / 2 - STEM;
    path.lineTo(parent.x, turn);
    path.arcTo(child.x, turn, child.x, child.y, radius);
  }
  path.lineTo(child.x, child.y);
}
