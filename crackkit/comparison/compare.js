"use strict";
const byId = id => document.getElementById(id);
const details = JSON.parse(byId("details").textContent);
const rows = [...document.querySelectorAll("#changes tbody tr")];
const visits = [...byId("visits").children].map(visit => visit.dataset);
let box = [0, 0, 1, 1];

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function drawn(tag, attributes, text = "") {
  const element = set(document.createElementNS(byId("stage").namespaceURI, tag), attributes);
  element.textContent = text;
  return element;
}

function wipe() {
  const [x, y, width, height] = box, shown = width * byId("slider").value / 100;
  set(byId("wipe").firstChild, {x, y, width: shown, height});
  set(byId("edge"), {x1: x + shown, x2: x + shown, y1: y, y2: y + height});
}

function showIllustration(illustration, button) {
  const [x, y, width, height] = box = illustration.box;
  set(byId("stage"), {viewBox: box.join(" ")});
  byId("pictures").style.setProperty("--aspect", width / height);
  ["before", "after"].forEach((side, k) => {
    set(byId(side), {x, y, width, height, href: `${illustration.stem}-${side}.jpg`});
    byId(`${side}-name`).textContent = `${visits.at(k - 2).name}: ${illustration.images[k]}`;
  });
  // The marks are broad and see-through, so that the crack shows under them.
  set(byId("marks"), {"stroke-width": Math.max(width, height) / 45}).replaceChildren(
    ...Object.entries(illustration.marks).map(([state, d]) => drawn("path", {class: state, d})));
  for (const other of byId("illustrations").children) other.ariaPressed = other === button;
  wipe();
}

// Visits lie along the axis by their dates, if those are known and in order.
function visitPlaces() {
  const days = visits.map(visit => Date.parse(visit.date));
  const times = days.every((day, k) => day > (k ? days[k - 1] : 0)) ? days : visits.map((_, k) => k);
  return times.map(time => 60 + 210 * (time - times[0]) / (times.at(-1) - times[0]));
}

function plot(title, points) {
  const places = visitPlaces(), top = Math.max(...points.map(([, size, doubt]) => size + doubt), 1e-3);
  const y = size => 130 - 105 * Math.max(size, 0) / top, x = visit => places[visit - 1];
  const short = size => Number(size.toPrecision(3)).toLocaleString("en");
  const label = k => drawn("text", {x: places[k], y: 146, "text-anchor": "middle"}, visits[k].date || `visit ${k + 1}`);
  const svg = drawn("svg", {viewBox: "0 0 310 152", role: "img", "aria-label": title});
  svg.append(
    drawn("text", {x: 0, y: 12}, title),
    drawn("path", {class: "axes", d: "M46 25V130H290"}),
    ...[0, top].map(size => drawn("text", {x: 42, y: y(size) + 4, "text-anchor": "end"}, short(size))),
    ...[0, visits.length - 1].map(label),
    drawn("path", {d: "M" + points.map(([visit, size]) => [x(visit), y(size)]).join(" ")}));
  for (const [visit, size, doubt] of points) {
    const dot = drawn("circle", {cx: x(visit), cy: y(size), r: 3.5});
    dot.append(drawn("title", {}, `${visits[visit - 1].name}: ${short(size)}`));
    svg.append(drawn("path", {d: `M${x(visit)} ${y(size - doubt)}V${y(size + doubt)}`}), dot);
  }
  return svg;
}

function choose(row) {
  const {illustrations, unit, plots} = details[rows.indexOf(row)], {remark, local, compared} = row.dataset;
  const [id, change, length, width] = [...row.cells].map(cell => cell.textContent);
  for (const other of rows) other.ariaCurrent = other === row ? "true" : null;
  byId("heading").textContent = `Crack ${id}: ${change}${remark && ` (${remark})`}`;
  byId("facts").textContent = [
    length && `Change in length: ${length}.`, width && `In mean width: ${width}.`,
    local && remark.includes("wider") && `Where it widened most: ${local}.`,
    `${compared}% of it was compared.`].filter(Boolean).join(" ");
  const buttons = illustrations.map(illustration => {
    const button = document.createElement("button");
    button.textContent = illustration.isCloseUp ? "Close-up" : illustration.images[1];
    button.onclick = () => showIllustration(illustration, button);
    return button;
  });
  byId("illustrations").replaceChildren(...buttons);
  byId("illustrations").hidden = illustrations.length < 2;
  byId("pictures").hidden = !illustrations.length;
  buttons[0]?.click();
  const titled = [[`Length, ${unit}`, plots.length], [`Mean width, ${unit}`, plots.mean_width]];
  byId("plots").replaceChildren(
    ...titled.filter(([, points]) => visits.length > 2 && points.length > 1).map(own => plot(...own)));
}

for (const filter of document.querySelectorAll(".totals input")) {
  filter.onchange = () => {
    for (const row of rows) if (row.dataset.change === filter.value) row.hidden = !filter.checked;
  };
}
if (rows.length) {
  for (const row of rows) row.onclick = () => choose(row);
  byId("slider").oninput = wipe;
  byId("show-marks").onchange = ({target}) => set(byId("marks"), {opacity: Number(target.checked)});
  byId("stage").onpointerdown = byId("stage").onpointermove = event => {
    if (!event.buttons) return;
    const {left, width} = byId("stage").getBoundingClientRect();
    byId("slider").value = 100 * (event.clientX - left) / width;
    wipe();
  };
  choose(rows[0]);
}
