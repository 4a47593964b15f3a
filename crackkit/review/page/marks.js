// Defects' outlines over the photo. Only those in view are fetched, so a mosaic may have thousands.

import { get } from "./api.js";

const BATCH = 100, MOST_OUTLINED = 300, MOST_NUMBERED = 80;
const LEAST_OUTLINED_PX = 8, LEAST_NUMBERED_PX = 24, PICKING_PX = 9, CORNER_STEP_PX = 4;

// Rings, with as few corners as a zoom needs: a long crack has thousands, which are slow to draw.
class Outline {
  #paths = new Map();

  constructor(rings) {
    this.rings = rings;
  }

  pathAt(zoom) {
    const step = 2 ** Math.floor(Math.log2(Math.max(CORNER_STEP_PX / zoom, 1)));
    if (this.#paths.has(step)) return this.#paths.get(step);
    const path = new Path2D();
    for (const ring of this.rings) {
      let [x, y] = ring;
      path.moveTo(x, y);
      for (let k = 2; k < ring.length; k += 2) {
        if (step === 1 || Math.hypot(ring[k] - x, ring[k + 1] - y) >= step) path.lineTo((x = ring[k]), (y = ring[k + 1]));
      }
      path.closePath();
    }
    this.#paths.set(step, path);
    return path;
  }
}

const extent = (defect) => Math.max(defect.box[2], defect.box[3]);
const shapeKey = (defect) => `${defect.id} ${defect.box} ${defect.area_px}`;

export class Marks {
  selected = null;
  isHidden = false;
  #image = null;
  #excluded = null;
  #outlines = new Map();
  #isLoading = false;
  #probe = document.createElement("canvas").getContext("2d");

  constructor(viewer) {
    this.viewer = viewer;
  }

  show(image) {
    if (image.key !== this.#image?.key) this.#outlines = new Map();
    this.#image = image;
    this.#excluded = new Outline(image.excluded).pathAt(CORNER_STEP_PX);
  }

  // The smallest defect at or near a place.
  at([x, y], except) {
    const slack = PICKING_PX / this.viewer.zoom, probe = this.#probe;
    probe.lineWidth = 2 * slack;
    probe.lineJoin = "round";
    const hits = this.#within([x - slack, y - slack, x + slack, y + slack]).filter((defect) => {
      const path = this.#outlines.get(shapeKey(defect))?.pathAt(this.viewer.zoom);
      return defect !== except && (!path || probe.isPointInPath(path, x, y, "evenodd") || probe.isPointInStroke(path, x, y));
    });
    return hits.sort((a, b) => a.area_px - b.area_px)[0];
  }

  draw(context) {
    if (this.isHidden || !this.#image) return;
    const { viewer, selected } = this, { zoom } = viewer;
    const inView = this.#within(viewer.visible());
    inView.sort((a, b) => (b === selected) - (a === selected) || extent(b) - extent(a));
    const outlined = inView.slice(0, MOST_OUTLINED).filter((d) => d === selected || extent(d) * zoom >= LEAST_OUTLINED_PX);
    this.#load(outlined);
    context.save();
    context.translate(...viewer.toScreen(0, 0));
    context.scale(zoom, zoom);
    context.lineJoin = "bevel";
    context.fillStyle = "#000a";
    context.fill(this.#excluded, "evenodd");
    this.#stroke(context, this.#excluded, "#fff", 1, true);
    for (const [k, defect] of [...inView.entries()].reverse()) {
      const path = k < outlined.length && this.#outlines.get(shapeKey(defect))?.pathAt(zoom), [left, top, width, height] = defect.box;
      context.fillStyle = defect.colour;
      if (!path) context.fillRect(left + width / 2 - 1.5 / zoom, top + height / 2 - 1.5 / zoom, 3 / zoom, 3 / zoom);
      if (path && defect === selected) this.#stroke(context, path, "#fff", 3.5, false);
      if (path) this.#stroke(context, path, defect.colour, defect === selected ? 1.8 : 1.5, defect.is_possible);
    }
    context.restore();
    context.font = "600 12px system-ui, sans-serif";
    for (const defect of inView.slice(0, MOST_NUMBERED).reverse()) {
      if (defect === selected || extent(defect) * zoom >= LEAST_NUMBERED_PX) this.#number(context, defect);
    }
  }

  #within([left, top, right, bottom]) {
    return this.#image.defects.filter(({ box: [x, y, w, h] }) => x < right && y < bottom && x + w > left && y + h > top);
  }

  #stroke(context, path, colour, widthPx, isDashed) {
    const { zoom } = this.viewer;
    context.setLineDash(isDashed ? [6 / zoom, 5 / zoom] : []);
    context.strokeStyle = colour;
    context.lineWidth = widthPx / zoom;
    context.stroke(path);
  }

  #number(context, defect) {
    const [x, y] = this.viewer.toScreen(...defect.at), isSelected = defect === this.selected;
    const radius = 14 + ((defect.width_px ?? 0) * this.viewer.zoom) / 2;
    if (isSelected && defect.width_px) {
      context.beginPath();
      context.arc(x, y, radius, 0, 2 * Math.PI);
      for (const [strokeStyle, lineWidth] of [["#000", 4], ["#ffeb00", 2]]) {
        Object.assign(context, { strokeStyle, lineWidth }).stroke();
      }
    }
    const text = `${defect.id}${defect.is_possible ? "?" : defect.is_decided ? " ✓" : ""}`;
    const left = x + 0.8 * radius, bottom = y - 0.8 * radius;
    context.fillStyle = isSelected ? "#ffeb00" : "#000b";
    context.fillRect(left, bottom - 16, context.measureText(text).width + 8, 16);
    context.fillStyle = isSelected ? "#000" : "#fff";
    context.fillText(text, left + 4, bottom - 4);
  }

  async #load(defects) {
    const outlines = this.#outlines, missing = defects.filter((defect) => !outlines.has(shapeKey(defect))).slice(0, BATCH);
    if (missing.length) this.viewer.canvas.ariaBusy = true;
    if (this.#isLoading || !missing.length) return;
    this.#isLoading = true;
    try {
      const rings = await get(`images/${this.#image.key}/outlines`, missing.map(({ id }) => ["id", id]));
      for (const defect of missing) {
        // A defect that an old release stored without its outline has only its box.
        const [x, y, w, h] = defect.box, own = rings[defect.id];
        outlines.set(shapeKey(defect), new Outline(own?.length ? own : [[x, y, x + w, y, x + w, y + h, x, y + h]]));
      }
      this.viewer.redraw();
    } catch {
      // The page's own polling says what is wrong, and the next move tries again.
    }
    this.#isLoading = false;
  }
}
