// Figures and labels. Names reach the page only as text nodes and attribute values, never as markup.

function element(tag, attributes = {}, ...children) {
  const node = ["svg", "path", "text"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  return fill(node, children);
}

function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

const wholeNumbers = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const whole = (value) => wholeNumbers.format(value);

function figure(value) {
  if (value == null) return "–";
  if (value >= 100 || value === 0) return whole(value);
  return value.toFixed(value >= 10 ? 1 : value >= 0.1 ? 2 : 3);
}

function width(defect, which) {
  if (defect[which] == null) return "–";
  if (defect.isBound) return "≤ " + figure(defect[which]);
  return [figure(defect[which]), element("small", {}, " ± " + figure(defect[which + "Doubt"]))];
}

const gauge = (defect) => defect.gauge != null && element("small", { class: "gauge" }, `gauge ${figure(defect.gauge)} mm`);
const repeatNote = (defect) => !!defect.repeatNote && element("div", { class: "quiet repeat" }, defect.repeatNote);
const swatch = (band) => element("i", { class: "swatch", style: `background: ${band.colour}` });
const bandLabel = (band) => element("span", { class: "band" }, swatch(band), band.name);
const bandOf = (defect) =>
  element("span", { class: "band" }, swatch(defect.band), defect.band.brief ?? defect.band.name, defect.isOrLower && " or lower");
const mark = (text, kind = "") => [" ", element("span", { class: `mark ${kind}` }, text)];
const imageMarks = (image) => [!!image.quality && mark(image.quality), image.isChecked && mark("checked", "checked")];

function defectMarks(defect) {
  const quality = defect.quality ?? defect.image.quality;
  return [!!quality && mark(quality), !!defect.isChecked && !defect.isPossible && mark("checked", "checked")];
}
