// What is shown, and what each key and button does. All that lasts is on the server.

import { get, post } from "./api.js";
import { byId, say } from "./dom.js";
import { Marks } from "./marks.js";
import { showDefect, showImage, showList, showSurvey } from "./panels.js";
import { setUpReport } from "./report.js";
import { fetchAhead } from "./tiles.js";
import { Tools } from "./tools.js";
import { Viewer } from "./viewer.js";

const PAGE_ROWS = Number(document.documentElement.dataset.pageRows);
const POLL_MS = 2000, PAN_PX = 120;
const PANS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const viewer = new Viewer(byId("viewer")), closeUp = new Viewer(byId("close-up"));
const marks = new Marks(viewer), tools = new Tools(viewer, marks, edit);
// From revision to revision by this tab's own edits, so that a note and a click on Accept both count.
const ownChanges = new Map();
let survey = null, image = null;
let position = 0; // in the list
let working = Promise.resolve(), pending = 0, wasDown = false;

const isQueue = () => ["queue", "possible"].includes(byId("which").value);
const rowAt = (place) => survey.list.rows[place - survey.list.start];
const isCurrent = (row) => row?.key === image?.key && (!("id" in (row ?? {})) || row.id === marks.selected?.id);

// One step at a time, in the order asked for. Resolves to whether it succeeded.
function step(work) {
  document.body.ariaBusy = ++pending > 0;
  working = working.then(work).then(() => true, (error) => (say(error.message, true), false));
  return working.finally(() => (document.body.ariaBusy = --pending > 0));
}

async function loadSurvey(start = position) {
  survey = await get("survey", { list: byId("which").value, start, text: byId("name-filter").value });
  position = Math.max(Math.min(position, survey.list.count - 1), 0);
}

async function loadImage(key) {
  const loaded = await get(`images/${key}`), isOther = key !== image?.key;
  image = viewer.image = closeUp.image = loaded;
  marks.show(image);
  if (isOther) {
    tools.start(null);
    marks.selected = null;
    viewer.fit();
  }
}

function closeView({ at, box, width_px }) {
  const across = width_px ? Math.max(4 * width_px, 60) : 1.2 * Math.max(box[2], box[3]);
  return [at, Math.min(closeUp.canvas.clientHeight / across, 3)];
}

// While the person looks at one row, the pictures of the next are fetched.
function prepare({ key, image_size: size, place }) {
  const views = [[viewer, viewer.fitted(size, place?.box)], ...(place ? [[closeUp, closeView(place)]] : [])];
  fetchAhead({ key, size }, views.map(([own, [centre, zoom]]) => [own.visible(centre, zoom), zoom]));
}

function select(id) {
  const was = marks.selected, defect = (marks.selected = image?.defects.find((one) => one.id === id) ?? null);
  if (was && was.id !== defect?.id && document.activeElement.closest("#defect input")) viewer.canvas.focus();
  showDefect(defect, was?.id === defect?.id);
  if (defect) closeUp.look(...closeView(defect));
  showSurvey(survey, (row) => step(() => open(row)));
  showList(survey.list, isCurrent, (place) => step(() => goTo(place)));
  showImage(image, defect, (chosen) => step(() => frame(chosen)), (change) => step(() => undo(change)));
  viewer.redraw();
}

function frame(id) {
  tools.start(null);
  select(id);
  if (marks.selected) viewer.fit(marks.selected.box);
}

async function open({ key, id }) {
  await loadImage(key);
  frame(id);
  if (!id) viewer.fit();
}

async function goTo(place) {
  position = Math.max(Math.min(place, survey.list.count - 1), 0);
  if (!rowAt(position)) await loadSurvey();
  const row = rowAt(position), next = rowAt(position + 1);
  await (row ? open(row) : select(marks.selected?.id));
  if (next && !next.is_failed) prepare(next);
}

async function refresh(id = marks.selected?.id) {
  await Promise.all([loadSurvey(survey.list.start), image && loadImage(image.key)]).finally(() => select(id));
}

// The server refuses an edit of a photo that has changed since the person saw it.
function edit(action, values, after = ([id]) => refresh(action === "exclude" ? undefined : id)) {
  const { key, revision: seen } = image;
  return step(async () => {
    let made, revision = seen;
    while (ownChanges.has(`${key} ${revision}`)) revision = ownChanges.get(`${key} ${revision}`);
    try {
      made = await post(`images/${key}/edits/${action}`, { ...values, revision });
    } catch (error) {
      await refresh().catch(() => {});
      throw error;
    }
    ownChanges.set(`${key} ${revision}`, made.revision);
    await after(made.defect_ids);
    if (action.startsWith("scale")) say(`Scale: ${image.scale}.${image.scale.endsWith("(points)") ? " No even ticks were found, so it rests on the two clicks." : ""}`);
    else say(`Stored: ${survey.undo.text} in ${survey.undo.name}`);
  });
}

// After a decision comes the next in the queue or, away from the queue, the next in this photo.
function decide(action) {
  if (!marks.selected) return;
  const row = survey.list.rows.findIndex(isCurrent), isLed = isQueue() && row >= 0;
  if (isLed) position = survey.list.start + row;
  edit(action, { defect_id: marks.selected.id }, async () => {
    if (isLed) await loadSurvey();
    if (isLed && survey.list.count) return goTo(position);
    await refresh();
    const next = image.waiting ? image.defects[0] : null;
    (next && !viewer.showsWell(next.box) ? frame : select)(next?.id);
  });
}

function check() {
  if (!image) return;
  const isChecked = !image.is_checked, isLed = survey.list.rows.some(isCurrent);
  edit("mark_checked", { is_checked: isChecked }, async () => {
    await refresh();
    if (isChecked && isLed) await goTo(position + (byId("which").value === "photos"));
  });
}

async function undo(change) {
  await post("undo", { correction_id: change.correction_id });
  const isShown = change.key === image?.key && [null, marks.selected?.id].includes(change.id);
  await Promise.all([loadSurvey(), loadImage(change.key)]);
  isShown ? select(marks.selected?.id) : frame(change.id);
  say(`Undone: ${change.text} in ${change.name}`);
}

function move(by) {
  step(() => {
    if (rowAt(position)?.is_failed) return goTo(position + by); // it has only its error to show
    const row = survey.list.rows.findIndex(isCurrent);
    // If what is shown has left the list, the one that took its place is the next.
    return goTo(row < 0 ? position + Math.min(by, 0) : survey.list.start + row + by);
  });
}

function onField(id, action, name, read) {
  byId(id).onchange = ({ target }) => {
    if (marks.selected && target.reportValidity()) edit(action, { defect_id: marks.selected.id, [name]: read(target) }, () => refresh());
  };
}

function onKey(event) {
  const { key, target } = event, isTyping = target.matches("input, textarea");
  if (byId("report").open || event.altKey) return;
  if (key === "Escape") return tools.start(null), viewer.canvas.focus();
  if (isTyping) return key === "Enter" && target.closest("#defect") && viewer.canvas.focus();
  if ((event.ctrlKey || event.metaKey) && key !== "z") return;
  const button = [...document.querySelectorAll("[data-key]")].find((one) => one.dataset.key === (key === "=" ? "+" : key.toLowerCase()));
  if (key in PANS && !target.matches("select")) viewer.panBy(...PANS[key].map((way) => way * PAN_PX));
  else if (key === "Enter" && tools.isActive && target === viewer.canvas) byId("tool").requestSubmit();
  else if (key === "Backspace") tools.takeBack();
  else if (!button) return;
  // A key that is held down, or pressed before the next defect is shown, must not decide on it.
  else if (!("decides" in button.dataset && (event.repeat || pending))) button.click();
  event.preventDefault();
}

// Shows what another tab, a script or a new inspection has changed.
async function poll() {
  if (pending || document.hidden || byId("report").open || !survey) return;
  try {
    const { revision } = await get("revision");
    if (wasDown) say("");
    wasDown = false;
    if (revision !== survey.revision && !pending) step(() => refresh());
  } catch (error) {
    wasDown = true;
    say(error.message, true);
  }
}

viewer.listen();
viewer.onHover = (place) => tools.hover(place);
viewer.onClick = (place) => (tools.isActive ? tools.click(place) : step(() => select(marks.at(place)?.id)));
viewer.onDraw = (context) => {
  marks.draw(context);
  tools.draw(context);
  byId("zoom").textContent = `${(100 * viewer.zoom).toFixed(viewer.zoom < 0.1 ? 1 : 0)}%`;
};
for (const [id, onclick] of Object.entries({
  accept: () => decide("accept"),
  reject: () => decide("reject"),
  check,
  undo: () => step(() => survey.undo && undo(survey.undo)),
  next: () => move(1),
  previous: () => move(-1),
  later: () => step(() => goTo(survey.list.start + PAGE_ROWS)),
  earlier: () => step(() => goTo(survey.list.start - PAGE_ROWS)),
  fit: () => image && viewer.fit(),
  "zoom-in": () => viewer.zoomBy(2),
  "zoom-out": () => viewer.zoomBy(0.5),
  "go-widest": () => marks.selected && viewer.look(marks.selected.at, Math.max(2 * closeUp.zoom, viewer.zoom)),
  hide: () => ((byId("hide").ariaPressed = marks.isHidden = !marks.isHidden), viewer.redraw()),
})) {
  byId(id).onclick = onclick;
}
byId("which").onchange = byId("name-filter").oninput = ({ target }) => step(async () => {
  byId("name-filter").hidden = isQueue();
  if (target === byId("which")) viewer.canvas.focus();
  await loadSurvey((position = 0));
  await goTo(0);
});
onField("category", "set_category", "category", (field) => field.value);
onField("gauge", "set_gauge", "gauge_mm", (field) => (field.value ? field.valueAsNumber : null));
onField("note", "set_note", "note", (field) => field.value);
setUpReport(() => step(() => refresh()));
addEventListener("keydown", onKey);
addEventListener("focus", poll);
setInterval(poll, POLL_MS);
step(async () => {
  await loadSurvey();
  if (!survey.list.count) byId("which").value = survey.checked < survey.photos ? "unchecked" : "photos";
  byId("name-filter").hidden = isQueue();
  if (!isQueue()) await loadSurvey();
  await goTo(0);
});
