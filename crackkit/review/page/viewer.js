// A canvas that pans and zooms over a photo. Places count from the photo's top left corner.

import { drawTiles } from "./tiles.js";

const MOST_ZOOM = 24, CLICK_SLACK_PX = 4, EASING_MS = 60, LEAST_SHOWN_PX = 50;
const BOX_MARGIN = 1.25, MOST_BOX_ZOOM = 3, MOST_WHOLE_ZOOM = 4;

export class Viewer {
  image = null;
  centre = [0, 0];
  zoom = 1; // screen pixels per photo pixel
  onDraw = () => {};
  onClick = () => {};
  onHover = () => {};
  #easing = null;
  #frame = 0;

  constructor(canvas) {
    this.canvas = canvas;
    new ResizeObserver(() => this.redraw()).observe(canvas);
  }

  get #half() {
    return [this.canvas.clientWidth / 2, this.canvas.clientHeight / 2];
  }

  toPhoto(x, y) {
    return [x, y].map((at, k) => this.centre[k] + (at - this.#half[k]) / this.zoom);
  }

  toScreen(x, y) {
    const half = this.#half;
    return [x, y].map((at, k) => half[k] + (at - this.centre[k]) * this.zoom);
  }

  toDevice(x, y) {
    return this.toScreen(x, y).map((at) => Math.round(at * devicePixelRatio));
  }

  // The left, top, right and bottom of what is in view, or would be.
  visible(centre = this.centre, zoom = this.zoom) {
    return [-1, 1].flatMap((way) => this.#half.map((half, k) => centre[k] + (way * half) / zoom));
  }

  showsWell([x, y, width, height]) {
    const [left, top, right, bottom] = this.visible(), isLarge = Math.max(width, height) * this.zoom > LEAST_SHOWN_PX;
    return isLarge && x >= left - 1 && y >= top - 1 && x + width <= right + 1 && y + height <= bottom + 1;
  }

  look(centre, zoom) {
    this.#easing = null;
    this.#place(centre, zoom);
  }

  fit(box) {
    this.look(...this.fitted(this.image.size, box));
  }

  // The centre and the zoom that show a box with what is round it, or else the whole photo.
  fitted(size, box) {
    const half = this.#half, [left, top, width, height] = box ?? [0, 0, ...size];
    const zoom = box
      ? Math.min(Math.max(this.#zoomFor([width, height]) / BOX_MARGIN, this.#zoomFor(size)), MOST_BOX_ZOOM)
      : Math.min(this.#zoomFor(size), MOST_WHOLE_ZOOM);
    const centre = [left + width / 2, top + height / 2].map((at, k) => {
      const reach = Math.min(half[k] / zoom, size[k] / 2);
      return Math.min(Math.max(at, reach), size[k] - reach);
    });
    return [centre, zoom];
  }

  #zoomFor(size) {
    return Math.min(...this.#half.map((half, k) => (2 * half) / size[k]));
  }

  panBy(x, y) {
    this.#place([this.centre[0] - x / this.zoom, this.centre[1] - y / this.zoom], this.zoom);
  }

  zoomBy(factor, about = this.#half) {
    if (!this.image) return;
    const zoom = this.#allowed((this.#easing?.zoom ?? this.zoom) * factor);
    this.#easing = { zoom, about, time: performance.now() };
    this.redraw();
  }

  redraw() {
    this.canvas.ariaBusy = true; // until it is drawn with all that it should show
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  // Dragging, the wheel, two fingers, and clicks.
  listen() {
    const { canvas } = this, pointers = new Map(), at = (event) => [event.offsetX, event.offsetY];
    let dragged = 0;
    canvas.onpointerdown = (event) => {
      if (!this.image || event.button > 1) return;
      canvas.setPointerCapture(event.pointerId);
      dragged = pointers.size || event.button ? Infinity : 0;
      pointers.set(event.pointerId, at(event));
    };
    canvas.onpointermove = (event) => {
      const was = pointers.get(event.pointerId), now = at(event);
      if (!was) return this.onHover(this.toPhoto(...now));
      pointers.set(event.pointerId, now);
      dragged += Math.hypot(now[0] - was[0], now[1] - was[1]);
      if (dragged <= CLICK_SLACK_PX) return;
      this.panBy((now[0] - was[0]) / pointers.size, (now[1] - was[1]) / pointers.size);
      const other = [...pointers.values()].find((place) => place !== now);
      const apart = ([x, y]) => Math.hypot(x - other[0], y - other[1]) || 1;
      if (other) this.#zoomTo((this.zoom * apart(now)) / apart(was), now.map((v, k) => (v + other[k]) / 2));
    };
    canvas.onpointerup = (event) => {
      if (pointers.delete(event.pointerId) && dragged <= CLICK_SLACK_PX) this.onClick(this.toPhoto(...at(event)));
    };
    canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
    const wheel = (event) => {
      event.preventDefault();
      // A pinch on a touchpad comes as small steps with Ctrl; some wheels count in lines.
      const steps = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1);
      this.zoomBy(Math.exp(-Math.max(Math.min(steps, 400), -400) / 350), at(event));
    };
    canvas.addEventListener("wheel", wheel, { passive: false });
  }

  #allowed(zoom) {
    return Math.min(Math.max(zoom, Math.min(this.#zoomFor(this.image.size) / 1.5, 1)), MOST_ZOOM);
  }

  #place(centre, zoom) {
    if (!this.image) return;
    this.centre = centre.map((at, k) => Math.min(Math.max(at, 0), this.image.size[k]));
    this.zoom = zoom;
    this.redraw();
  }

  #zoomTo(wantedZoom, about) {
    const zoom = this.#allowed(wantedZoom), fixed = this.toPhoto(...about);
    this.#place(fixed.map((at, k) => at - (about[k] - this.#half[k]) / zoom), zoom);
  }

  #draw() {
    this.#frame = 0;
    if (this.#easing) {
      const { zoom, about, time } = this.#easing, now = performance.now();
      const left = (this.zoom / zoom) ** Math.exp((time - now) / EASING_MS), isDone = Math.abs(left - 1) < 0.004;
      this.#easing = isDone ? null : { zoom, about, time: now };
      this.#zoomTo(isDone ? zoom : zoom * left, about);
    }
    const { canvas } = this, context = canvas.getContext("2d");
    const [width, height] = this.#half.map((half) => Math.round(2 * half * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    context.reset();
    canvas.ariaBusy = false;
    if (!this.image || !width) return;
    drawTiles(this, context);
    context.scale(devicePixelRatio, devicePixelRatio);
    this.onDraw(context);
  }
}
