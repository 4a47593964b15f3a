// One image, large, beside its defects. It is worked by mouse, by touch or by keyboard.

const VIEWER_ROWS = 300;
const PAN_PX = 80;

const stage = find("#stage");
const view = { image: null, pin: null, zoom: 1, fit: 1, x: 0, y: 0 };

function drawView() {
  find("#sheet").style.transform = `translate(${view.x}px, ${view.y}px)`;
  find("#sheet").style.width = `${view.image.size[0] * view.zoom}px`;
  find("#sheet").style.height = `${view.image.size[1] * view.zoom}px`;
  const pin = find("#pin");
  pin.hidden = !view.pin;
  if (view.pin) {
    pin.style.left = `${view.x + (view.pin.x + 0.5) * view.zoom}px`;
    pin.style.top = `${view.y + (view.pin.y + 0.5) * view.zoom}px`;
  }
}

function centreOn(x, y, zoom) {
  Object.assign(view, { zoom, x: stage.clientWidth / 2 - x * zoom, y: stage.clientHeight / 2 - y * zoom });
  drawView();
}

function panBy(right, down) {
  Object.assign(view, { x: view.x + right, y: view.y + down });
  drawView();
}

function zoomBy(factor, x = stage.clientWidth / 2, y = stage.clientHeight / 2) {
  const zoom = Math.min(Math.max(view.zoom * factor, view.fit / 2), view.fit * 40);
  const ratio = zoom / view.zoom;
  Object.assign(view, { zoom, x: x - (x - view.x) * ratio, y: y - (y - view.y) * ratio });
  drawView();
}

function choose(panel, place) {
  view.pin = place;
  find("#viewer .chosen")?.classList.remove("chosen");
  panel.classList.add("chosen");
  panel.scrollIntoView({ block: "nearest" });
  centreOn(place.x, place.y, Math.max(view.zoom, 2.5 * view.fit));
}

function chooseNext(step) {
  const panels = [...find("#viewer aside").children];
  const now = panels.indexOf(find("#viewer .chosen"));
  panels.at(now < 0 ? Math.min(step, 0) : (now + step) % panels.length)?.click();
}

function sizes(defect) {
  const { unit } = defect.image;
  if (defect.max != null) return ["Widest ", width(defect, "max"), ", mean ", width(defect, "mean"), ` ${unit}`];
  if (defect.length != null) return `${figure(defect.length)} ${unit} long`;
  const across = defect.longest != null && `, ${figure(defect.longest)} × ${figure(defect.shortest)} ${unit} across`;
  return [`${figure(defect.area)} ${unit}²`, across];
}

function panelOf(defect) {
  const { unit, closeUps } = defect.image;
  const place = closeUps ? closeUps[1].indexOf(defect.id) : -1;
  const side = setUp.closeUpPx;
  const panel = element(
    "div", { onclick: () => choose(panel, defect) },
    element("button", { type: "button" }, `${defect.id}. ${defect.kind}`), " ",
    (defect.mean != null || defect.isPossible) && bandOf(defect), defectMarks(defect),
    element("div", {}, sizes(defect), gauge(defect)),
    repeatNote(defect),
    !!defect.note && element("div", { class: "note" }, defect.note),
    defect.breakOut > defect.max && element("div", { class: "quiet" }, `Local break-out of ${figure(defect.breakOut)} ${unit}`),
    defect.confidence != null && element("div", { class: "quiet" }, `Confidence ${defect.confidence.toFixed(2)}`),
    largeProfile(defect, (sample) => choose(panel, sample)),
    place >= 0 && element("img", {
      class: "close-up", src: closeUps[0], width: side, height: side,
      style: `object-position: 0 -${place * side}px`, alt: "The marked point at full resolution",
    }),
  );
  return panel;
}

function openViewer(image, defect) {
  find("#viewer h3").textContent = image.name;
  fill(find("#viewer-marks"), imageMarks(image));
  find("#sheet img").src = image.overlay;
  const listed = [...new Set([...TIERS.flatMap((tier) => image[tier].slice(0, VIEWER_ROWS)), ...(defect ? [defect] : [])])];
  const panels = listed.map(panelOf);
  fill(find("#viewer aside"), panels);
  find("#viewer").showModal();
  const [across, down] = image.size;
  const fit = Math.min(stage.clientWidth / across, stage.clientHeight / down);
  Object.assign(view, { image, fit, pin: null });
  centreOn(across / 2, down / 2, fit);
  if (defect) choose(panels[listed.indexOf(defect)], defect);
}

const onStage = ({ clientX, clientY }) => {
  const box = stage.getBoundingClientRect();
  return { x: clientX - box.left, y: clientY - box.top };
};
stage.addEventListener("wheel", (event) => {
  event.preventDefault();
  const { x, y } = onStage(event);
  zoomBy(1.0015 ** -(event.deltaY * (event.deltaMode ? 30 : 1)), x, y);
});

const pointers = new Map();
stage.onpointerdown = (event) => {
  stage.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, onStage(event));
};
stage.onpointermove = (event) => {
  const before = pointers.get(event.pointerId);
  if (!before) return;
  const now = onStage(event);
  const other = [...pointers.values()].find((point) => point !== before);
  pointers.set(event.pointerId, now);
  panBy((now.x - before.x) / pointers.size, (now.y - before.y) / pointers.size);
  if (!other) return;
  const apart = (point) => Math.max(Math.hypot(point.x - other.x, point.y - other.y), 1);
  zoomBy(apart(now) / apart(before), (now.x + other.x) / 2, (now.y + other.y) / 2);
};
stage.onpointerup = stage.onpointercancel = (event) => pointers.delete(event.pointerId);

const KEYS = {
  arrowleft: () => panBy(PAN_PX, 0), arrowright: () => panBy(-PAN_PX, 0),
  arrowup: () => panBy(0, PAN_PX), arrowdown: () => panBy(0, -PAN_PX),
  "+": () => zoomBy(1.6), "=": () => zoomBy(1.6), "-": () => zoomBy(1 / 1.6),
  n: () => chooseNext(1), p: () => chooseNext(-1),
};
find("#viewer").onkeydown = (event) => {
  const act = KEYS[event.key.toLowerCase()];
  if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  act();
};
find("#zoom-in").onclick = KEYS["+"];
find("#zoom-out").onclick = KEYS["-"];
find("#close").onclick = () => find("#viewer").close();
find("#widest")?.addEventListener("click", (event) => {
  event.preventDefault();
  const image = images.find(({ name }) => name === setUp.widest[0]);
  openViewer(image, image.defects.find(({ id }) => id === setUp.widest[1]));
});
