// Places the boxes of a tree: each parent midway along its children, and each branch as close to
// its neighbour as their outlines allow.

/**
 * @import { Point } from "./api.js"
 * @import { Bounds } from "./camera.js"
 * @import { Box } from "./paint.js"
 * @typedef {{visible: Box[], sideways: boolean, centres: Point[], bounds: Bounds}} Arrangement
 * @typedef {{low: number[], high: number[]}} Contour A branch's extent at each depth, from its root.
 */

const ROW_GAP = 34;

/**
 * Lays out the boxes that no folded node hides. Those of one depth line up towards the root.
 * @param {Box[]} boxes In preorder.
 * @param {boolean} sideways
 * @returns {Arrangement}
 */
export function arrange(boxes, sideways) {
  const visible = [];
  for (let at = 0; at < boxes.length; at += 1 + (boxes[at].folded ? boxes[at].descendants : 0))
    visible.push(boxes[at]);
  const across = spread(visible, boxes.length, sideways);
  const depths = new Uint32Array(boxes.length);
  const rowSizes = /** @type {number[]} */ ([]);
  for (const { index, parent, width, height } of visible) {
    if (parent) {
      across[index] += across[parent.index];
      depths[index] = depths[parent.index] + 1;
    }
    rowSizes[depths[index]] = Math.max(rowSizes[depths[index]] ?? 0, sideways ? width : height);
  }
  const rows = [0];
  rowSizes.forEach((size, depth) => rows.push(rows[depth] + size + ROW_GAP));

  const bounds = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
  const centres = visible.map(({ index, width, height }) => {
    const row = rows[depths[index]];
    const [x, y] = sideways ? [row + width / 2, across[index]] : [across[index], row + height / 2];
    bounds.left = Math.min(bounds.left, x - width / 2);
    bounds.top = Math.min(bounds.top, y - height / 2);
    bounds.right = Math.max(bounds.right, x + width / 2);
    bounds.bottom = Math.max(bounds.bottom, y + height / 2);
    return /** @type {Point} */ ([x, y]);
  });
  return { visible, sideways, centres, bounds };
}

/**
 * How far each box lies from its parent, across the direction of growth.
 * @param {Box[]} visible
 * @param {number} count
 * @param {boolean} sideways
 */
function spread(visible, count, sideways) {
  const [siblingGap, branchGap] = sideways ? [8, 14] : [12, 24];
  const offsets = new Float64Array(count);
  const contours = /** @type {Contour[]} */ (new Array(count));
  for (const box of visible.toReversed()) {
    const children = box.folded ? [] : box.children;
    const { low, high } = /** @type {Contour} */ ({ low: [], high: [] });
    let shift = 0;
    for (const { index } of children) {
      const contour = contours[index];
      for (let depth = 0; depth < Math.min(high.length, contour.low.length); depth++) {
        const gap = depth === 0 ? siblingGap : branchGap;
        shift = Math.max(shift, high[depth] + gap - contour.low[depth]);
      }
      offsets[index] = shift;
      contour.high.forEach((edge, depth) => {
        low[depth] ??= contour.low[depth] + shift;
        high[depth] = edge + shift;
      });
    }
    for (const { index } of children) offsets[index] -= shift / 2;
    const half = (sideways ? box.height : box.width) / 2;
    contours[box.index] = {
      low: [-half, ...low.map((edge) => edge - shift / 2)],
      high: [half, ...high.map((edge) => edge - shift / 2)],
    };
  }
  return offsets;
}
