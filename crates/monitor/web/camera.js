// Pan and zoom, by mouse, wheel and touch.

/** @typedef {{left: number, top: number, right: number, bottom: number}} Bounds */

const CLICK_SLOP = 4;
const MARGIN = { x: 24, y: 48 };

export class Camera {
  /** The point of the diagram at the centre of the canvas. */
  x = 0;
  y = 0;
  scale = 1;
  /** Whether the user has left the view as `fit` set it. */
  fitted = false;
  /** @type {Map<number, PointerEvent>} */
  #pointers = new Map();
  #dragged = 0;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {{moved: () => void, clicked: (x: number, y: number) => void}} listener
   */
  constructor(canvas, listener) {
    this.canvas = canvas;
    this.listener = listener;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      if (this.#pointers.size === 0) this.#dragged = 0;
      this.#pointers.set(event.pointerId, event);
    });
    canvas.addEventListener("pointermove", (event) => this.#drag(event));
    canvas.addEventListener("pointercancel", (event) => this.#pointers.delete(event.pointerId));
    canvas.addEventListener("pointerup", (event) => {
      if (this.#pointers.delete(event.pointerId) && this.#dragged < CLICK_SLOP) {
        listener.clicked(...this.toDiagram(event.offsetX, event.offsetY));
      }
    });
    canvas.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        const pixels =
          event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : event.deltaY * 30;
        // A pinch on a trackpad arrives as a slow wheel with Ctrl.
        this.zoom(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), event.offsetX, event.offsetY);
      },
      { passive: false },
    );
  }

  /**
   * @param {number} x
   * @param {number} y
   * @returns {[number, number]}
   */
  toDiagram(x, y) {
    const { clientWidth, clientHeight } = this.canvas;
    return [
      this.x + (x - clientWidth / 2) / this.scale,
      this.y + (y - clientHeight / 2) / this.scale,
    ];
  }

  /** @returns {Bounds} The part of the diagram that is in view. */
  view() {
    const [left, top] = this.toDiagram(0, 0);
    const [right, bottom] = this.toDiagram(this.canvas.clientWidth, this.canvas.clientHeight);
    return { left, top, right, bottom };
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  moveTo(x, y, scale = this.scale) {
    Object.assign(this, { x, y, scale, fitted: false });
    this.listener.moved();
  }

  /**
   * Keeps the given point of the canvas still.
   * @param {number} factor
   */
  zoom(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    const [fixedX, fixedY] = this.toDiagram(x, y);
    const scale = Math.min(3, Math.max(Math.min(0.002, this.scale), this.scale * factor));
    const ratio = this.scale / scale;
    this.moveTo(fixedX + (this.x - fixedX) * ratio, fixedY + (this.y - fixedY) * ratio, scale);
  }

  /** @param {Bounds} bounds */
  scaleToFit({ left, top, right, bottom }) {
    const width = Math.max(1, this.canvas.clientWidth - 2 * MARGIN.x);
    const height = Math.max(1, this.canvas.clientHeight - 2 * MARGIN.y);
    return Math.min(1.25, width / (right - left), height / (bottom - top));
  }

  /** @param {Bounds} bounds */
  fit(bounds) {
    this.moveTo(
      (bounds.left + bounds.right) / 2,
      (bounds.top + bounds.bottom) / 2,
      this.scaleToFit(bounds),
    );
    this.fitted = true;
  }

  /**
   * Moves as little as it takes to show no more empty space than it must.
   * @param {Bounds} bounds
   */
  keepWithin({ left, top, right, bottom }) {
    /** @type {(at: number, low: number, high: number, pixels: number) => number} */
    const within = (at, low, high, pixels) => {
      const reach = Math.min(pixels / this.scale, high - low) / 2;
      return Math.min(Math.max(at, low + reach), high - reach);
    };
    this.moveTo(
      within(this.x, left, right, this.canvas.clientWidth - 2 * MARGIN.x),
      within(this.y, top, bottom, this.canvas.clientHeight - 2 * MARGIN.y),
    );
  }

  /** @param {PointerEvent} event */
  #drag(event) {
    const before = this.#pointers.get(event.pointerId);
    if (!before) return;
    this.#pointers.set(event.pointerId, event);
    const [dx, dy] = [event.clientX - before.clientX, event.clientY - before.clientY];
    this.#dragged += Math.hypot(dx, dy);
    if (this.#dragged < CLICK_SLOP) return;
    const other = [...this.#pointers.values()].find((pointer) => pointer !== event);
    if (other) {
      /** @param {PointerEvent} finger */
      const span = (finger) =>
        Math.hypot(finger.clientX - other.clientX, finger.clientY - other.clientY) || 1;
      this.zoom(span(event) / span(before), other.offsetX, other.offsetY);
    } else {
      this.moveTo(this.x - dx / this.scale, this.y - dy / this.scale);
    }
  }
}
