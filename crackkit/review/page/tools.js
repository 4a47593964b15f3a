// The tools that gather clicks on the photo, and turn them into one correction.

import { post } from "./api.js";
import { byId, say } from "./dom.js";

const REACH_SCREEN_PX = 10;

// `edit` gets the points, the form's fields and the tool, and gives the correction with its values.
const TOOLS = {
  trim: {
    hint: "Click round the part of this defect that is wrong.",
    least: 3, isRing: true, needsDefect: true,
    edit: (part, _, { defect }) => ["trim", { defect_id: defect.id, part }],
  },
  split: {
    hint: "Click on one side of this defect, and then on the other.",
    least: 2, needsDefect: true,
    edit: (line_xy, _, { defect }) => ["split", { defect_id: defect.id, line_xy }],
  },
  join: {
    hint: "Click the defect to join to this one.",
    least: 1, needsDefect: true,
    edit: (_, __, { defect, other }) => ["join", { defect_id: defect.id, other_id: other.id }],
  },
  crack: {
    hint: "Click at one end of the crack, at its sharp bends, and at its other end.",
    least: 2,
    edit: (points_xy, { category }, { reach_px }) => ["add_crack", { points_xy, category: category.value, reach_px }],
  },
  area: {
    hint: "Click round the defect.",
    least: 3, isRing: true,
    edit: (mask, { category }) => ["add_defect", { mask, category: category.value }],
  },
  exclude: {
    hint: "Click round the part of the photo that is not to count.",
    least: 3, isRing: true,
    edit: (part) => ["exclude", { part }],
  },
  ruler: {
    hint: "Click two marks of the ruler that are far apart, among its fine ticks.",
    least: 2, most: 2,
    edit: (points_xy, { distance }) => ["scale_by_ruler", { points_xy, distance_mm: distance.valueAsNumber }],
  },
  rectangle: {
    hint: "Click its four corners in order. The first side runs from 1 to 2. At a rounded corner, click where the sides would meet.",
    least: 4, most: 4, isRing: true,
    edit: (points_xy, { first, second, covers }) => [
      "scale_by_rectangle",
      { points_xy, sides_mm: [first.valueAsNumber, second.valueAsNumber], is_covering: covers.checked },
    ],
  },
};

// The server counts from a pixel's centre, as the tables do.
const forServer = (points) => points.map((point) => point.map((at) => at - 0.5));

export class Tools {
  #active = null;
  #categories = { crack: "crack", area: "spalling" };

  constructor(viewer, marks, edit) {
    Object.assign(this, { viewer, marks, edit });
    for (const button of document.querySelectorAll("[data-tool]")) {
      button.onclick = () => this.start(this.#active?.name === button.dataset.tool ? null : button.dataset.tool);
    }
    byId("cancel").onclick = () => this.start(null);
    byId("tool").onsubmit = (event) => (event.preventDefault(), this.#finish());
  }

  get isActive() {
    return Boolean(this.#active);
  }

  start(name) {
    const defect = this.marks.selected;
    if (name && !this.viewer.image) return;
    if (TOOLS[name]?.needsDefect && !defect) return say("Click a defect first.", true);
    this.#active = name && { name, ...TOOLS[name], defect, points: [], course: [], reach_px: 0 };
    for (const button of document.querySelectorAll("[data-tool]")) button.ariaPressed = button.dataset.tool === name;
    for (const label of document.querySelectorAll("[data-for]")) {
      label.hidden = label.control.disabled = !label.dataset.for.split(" ").includes(name);
    }
    byId("tool").hidden = !name;
    byId("finish").hidden = name === "join";
    this.viewer.canvas.classList.toggle("drawing", Boolean(name));
    if (name) {
      byId("hint").textContent = this.#active.hint;
      byId("tool").elements.category.value = this.#categories[name] ?? "";
      this.viewer.canvas.focus();
      say("");
    }
    this.#changed();
  }

  click(place) {
    const tool = this.#active;
    if (tool.name === "join") {
      tool.other = this.marks.at(place, this.marks.selected);
      tool.points = tool.other ? [place] : [];
      return tool.other && this.#finish();
    }
    const distances = tool.points.map(([x, y]) => Math.hypot(x - place[0], y - place[1]));
    if (distances.at(-1) * this.viewer.zoom < 3) return; // the second half of a double click
    // With all its points set, a click moves the nearest.
    const k = tool.points.length === tool.most ? distances.indexOf(Math.min(...distances)) : tool.points.length;
    tool.points[k] = place;
    tool.reach_px = Math.max(tool.reach_px, REACH_SCREEN_PX / this.viewer.zoom);
    if (tool.points.length === tool.most) setTimeout(() => byId("tool").querySelector("input:enabled")?.select());
    this.#changed();
  }

  hover(place) {
    if (!this.#active) return;
    this.#active.pointer = place;
    this.viewer.redraw();
  }

  takeBack() {
    this.#active?.points.pop();
    this.#changed();
  }

  draw(context) {
    const tool = this.#active;
    if (!tool?.points.length) return;
    const onScreen = (places) => places.map((place) => this.viewer.toScreen(...place));
    const ahead = tool.pointer && tool.points.length !== tool.most ? [tool.pointer] : [];
    context.beginPath();
    for (const place of onScreen([...(tool.course.length ? tool.course : tool.points), ...ahead])) context.lineTo(...place);
    if (tool.isRing) context.closePath();
    for (const [strokeStyle, lineWidth] of [["#000", 3], ["#ffeb00", 1.5]]) {
      Object.assign(context, { strokeStyle, lineWidth, lineJoin: "round" }).stroke();
    }
    Object.assign(context, { fillStyle: "#ffeb00", strokeStyle: "#000", font: "600 14px system-ui, sans-serif" });
    for (const [k, [x, y]] of onScreen(tool.points).entries()) {
      context.strokeRect(x - 2.5, y - 2.5, 5, 5);
      context.fillRect(x - 2.5, y - 2.5, 5, 5);
      if (!tool.most) continue;
      context.strokeText(k + 1, x + 7, y - 7);
      context.fillText(k + 1, x + 7, y - 7);
    }
  }

  async #changed() {
    const tool = this.#active;
    this.viewer.redraw();
    if (!tool) return;
    byId("finish").disabled = tool.points.length < tool.least;
    if (tool.name !== "crack") return;
    const asked = (tool.asked = { points_xy: forServer(tool.points), reach_px: tool.reach_px });
    try {
      const { course } = tool.points.length < 2 ? { course: [] } : await post(`images/${this.viewer.image.key}/course`, asked);
      if (asked === tool.asked) tool.course = course.map(([x, y]) => [x + 0.5, y + 0.5]);
      this.viewer.redraw();
    } catch (error) {
      say(error.message, true);
    }
  }

  // After a refusal the points stay, so that they can be mended.
  async #finish() {
    const tool = this.#active, fields = byId("tool").elements;
    if (!tool || tool.points.length < tool.least) return;
    if (tool.name in this.#categories) this.#categories[tool.name] = fields.category.value;
    if ((await this.edit(...tool.edit(forServer(tool.points), fields, tool))) && tool === this.#active) {
      this.start(null);
      this.viewer.canvas.focus();
    }
  }
}
