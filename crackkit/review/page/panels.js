// The text round the viewer: the totals, the lists, and the facts of a photo and a defect.

import { byId, counted, element } from "./dom.js";

const MOST_LISTED = 200;
const LISTS = {
  queue: [(s) => `To check (${s.to_check + s.possible})`, "Every defect is decided. Now look through the photos for what was missed."],
  possible: [(s) => `Possible (${s.possible})`, "No possible defect is left."],
  unchecked: [(s) => `Photos not checked (${s.photos - s.checked})`, "There is no such photo."],
  photos: [(s) => `All photos (${s.photos})`, "There is no such photo."],
};

function rowOf(onclick, isCurrent, left, right, below) {
  const cells = [element("span", {}, left), element("b", {}, right), ...(below ? [element("small", {}, below)] : [])];
  return element("li", {}, element("button", { onclick, ariaCurrent: isCurrent, title: below ?? left }, ...cells));
}

// Keeps the keyboard's place, and the current row in view.
function fill(list, rows) {
  const hadFocus = list.contains(document.activeElement);
  list.replaceChildren(...rows);
  const current = list.querySelector("[aria-current=true]");
  if (!current) return;
  const { top, bottom } = current.getBoundingClientRect(), frame = list.getBoundingClientRect();
  list.scrollTop += Math.min(top - frame.top, 0) + Math.max(bottom - frame.bottom, 0);
  if (hadFocus) current.focus({ preventScroll: true });
}

export function showSurvey(survey, open) {
  document.title = `Review: ${survey.name}`;
  byId("survey-name").textContent = survey.name;
  const { widest, undo } = survey, item = (...parts) => element("span", {}, ...parts);
  const link = widest && element("button", { className: "link", onclick: () => open(widest) }, widest.size);
  byId("totals").replaceChildren(
    item(counted(survey.defects, "defect")),
    item(`${survey.length} of crack`),
    ...(link ? [item("widest ", link)] : []),
    item(`${survey.checked.toLocaleString("en")} of ${counted(survey.photos, "photo")} checked`),
    ...(survey.unscaled ? [item(`${survey.unscaled.toLocaleString("en")} without a scale`)] : []),
    ...(survey.is_read_only ? [element("span", { className: "tag" }, "read-only folder")] : []),
  );
  Object.assign(byId("undo"), { disabled: !undo, title: undo ? `${undo.text} in ${undo.name}` : "" });
  for (const option of byId("which").options) option.textContent = LISTS[option.value][0](survey);
  byId("categories").replaceChildren(...survey.categories.map((value) => element("option", { value })));
}

export function showList({ start, count, rows }, isCurrent, choose) {
  fill(byId("list"), rows.map((row, k) => {
    const common = [() => choose(start + k), isCurrent(row)];
    if ("id" in row) return rowOf(...common, `${row.category}${row.is_possible ? "?" : ""} #${row.id}`, row.size, row.name);
    const found = `${counted(row.defects, "defect")}${row.possible ? `, ${row.possible} possible` : ""}`;
    return rowOf(...common, row.name, row.is_checked ? "✓" : "", row.is_failed ? "failed" : found);
  }));
  Object.assign(byId("list-empty"), { hidden: count > 0, textContent: LISTS[byId("which").value][1] });
  byId("paging").hidden = rows.length === count;
  byId("range").textContent = `${start + 1}–${start + rows.length} of ${count.toLocaleString("en")}`;
  byId("earlier").disabled = !start;
  byId("later").disabled = start + rows.length >= count;
}

export function showImage(image, selected, select, undo) {
  byId("photo").hidden = !image;
  if (!image) return;
  const possible = image.defects.filter((defect) => defect.is_possible).length, found = image.defects.length - possible;
  byId("photo-name").textContent = image.name;
  byId("warnings").textContent = image.warnings.join(" ");
  byId("scale").textContent = image.scale;
  byId("check").ariaPressed = image.is_checked;
  byId("check-text").textContent = image.is_checked ? "Checked ✓" : "Mark the photo as checked";
  byId("check-hint").hidden = image.is_checked || !image.defects.length;
  byId("check-hint").textContent = `That accepts ${counted(found, "defect")}${possible ? ` and rejects ${possible} possible` : ""}.`;
  const more = image.defects.length > MOST_LISTED ? ` (the first ${MOST_LISTED})` : "";
  byId("defects-title").textContent = image.defects.length ? `In this photo${more}` : "No defect in this photo";
  fill(byId("defects"), image.defects.slice(0, MOST_LISTED).map((defect) => {
    const mark = defect.is_possible ? "?" : "", tick = defect.is_decided && !mark ? " ✓" : "";
    return rowOf(() => select(defect.id), defect === selected, `${defect.category}${mark} #${defect.id}${tick}`, defect.size);
  }));
  byId("history-title").hidden = !image.history.length;
  byId("history").replaceChildren(...image.history.map((change) => {
    const button = element("button", { className: "link", ariaLabel: `Undo: ${change.text}`, onclick: () => undo(change) }, "Undo");
    return element("li", {}, element("span", {}, change.text), button);
  }));
}

export function showDefect(defect, isSameAsBefore) {
  byId("defect").hidden = !defect;
  if (!defect) return;
  byId("defect-title").textContent = `${defect.category} #${defect.id}`;
  byId("defect-status").textContent = defect.is_possible ? "possible, not counted" : defect.is_decided ? "accepted" : "found, not checked";
  byId("facts").replaceChildren(...defect.facts.flatMap(([name, text]) => [element("dt", {}, name), element("dd", {}, text)]));
  for (const [id, value] of [["category", defect.category], ["gauge", defect.gauge_mm], ["note", defect.note]]) {
    // What is being typed stays.
    if (!isSameAsBefore || byId(id) !== document.activeElement) byId(id).value = value ?? "";
  }
}
