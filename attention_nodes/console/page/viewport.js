// Panning and zooming a plan: by dragging, the wheel, two fingers or the keyboard.

const SCALES = [0.5, 2000]; // pixels a metre
const MARGIN = 36;
const TAP = 6; // pixels that a pointer may move without dragging
const KEY_STEP = 40;
const KEY_MOVES = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const KEY_ZOOMS = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 };

// The plan is in metres with y upwards, and the screen in pixels with y downwards.
export class Viewport {
  centre = [0, 0];
  scale = 100;
  isMoved = false; // by the user, whose choice then stands
  #pointers = new Map();
  #tap = null;

  constructor(element, onChange, onTap) {
    Object.assign(this, { element, onChange });
    element.onpointerdown = (event) => {
      if (event.button) return;
      this.#tap = this.#pointers.size ? null : { target: event.target, at: this.#pointOf(event) };
      this.#pointers.set(event.pointerId, this.#pointOf(event));
      element.setPointerCapture(event.pointerId);
    };
    element.onpointermove = (event) => this.#pointers.has(event.pointerId) && this.#drag(event);
    element.onpointerup = element.onpointercancel = (event) => this.#pointers.delete(event.pointerId);
    // Not as the pointer goes up, or a finger's click would fall on what the tap has opened.
    element.onclick = () => this.#tap && onTap(this.#tap.target);
    element.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY / (event.deltaMode ? 15 : 400)), this.#pointOf(event));
    }, { passive: false });
    element.onkeydown = (event) => {
      if (event.ctrlKey || event.metaKey || !(KEY_MOVES[event.key] ?? KEY_ZOOMS[event.key])) return;
      event.preventDefault();
      if (KEY_ZOOMS[event.key]) this.zoom(KEY_ZOOMS[event.key]);
      else this.#pan(...KEY_MOVES[event.key].map((sign) => sign * KEY_STEP));
    };
    this.size = [element.clientWidth, element.clientHeight];
    new ResizeObserver(() => {
      this.size = [element.clientWidth, element.clientHeight];
      onChange();
    }).observe(element.parentElement);
  }

  toScreen([x, y]) {
    return [this.size[0] / 2 + (x - this.centre[0]) * this.scale, this.size[1] / 2 - (y - this.centre[1]) * this.scale];
  }

  fit(points) {
    const [low, high] = [Math.min, Math.max].map((end) => [0, 1].map((axis) => points.reduce((most, point) => end(most, point[axis]), points[0][axis])));
    this.centre = [0, 1].map((axis) => (low[axis] + high[axis]) / 2);
    this.scale = Math.max(Math.min(...this.size.map((side, axis) => (side - 2 * MARGIN) / Math.max(high[axis] - low[axis], 1))), SCALES[0]);
  }

  moveTo(centre, scale = this.scale) {
    Object.assign(this, { centre, scale, isMoved: true });
    this.onChange();
  }

  // What is under the point stays there.
  zoom(factor, [x, y] = this.size.map((side) => side / 2)) {
    const scale = Math.min(Math.max(this.scale * factor, SCALES[0]), SCALES[1]);
    const shift = 1 / this.scale - 1 / scale;
    this.moveTo([this.centre[0] + (x - this.size[0] / 2) * shift, this.centre[1] - (y - this.size[1] / 2) * shift], scale);
  }

  #pan(dx, dy) {
    this.moveTo([this.centre[0] - dx / this.scale, this.centre[1] + dy / this.scale]);
  }

  #pointOf({ clientX, clientY }) {
    const { left, top } = this.element.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  #drag(event) {
    const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    const [before, now] = [this.#pointers.get(event.pointerId), this.#pointOf(event)];
    if (this.#tap && apart(now, this.#tap.at) < TAP) return;
    const other = [...this.#pointers].find(([id]) => id !== event.pointerId)?.[1];
    this.#tap = null;
    this.#pointers.set(event.pointerId, now);
    if (other) this.zoom(apart(now, other) / Math.max(apart(before, other), 1), other);
    else this.#pan(now[0] - before[0], now[1] - before[1]);
  }
}
