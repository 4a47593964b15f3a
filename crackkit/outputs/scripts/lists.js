// The tables of defects and the cards of images, sorted and a page at a time.

const PAGE_SIZES = { defects: 25, possible: 10, photos: 50 };
const PRINT_SIZES = { defects: 2000, possible: 500, photos: 500 };
const ROWS_PER_PHOTO = { defects: 15, possible: 8 };

const sized = (defect, shown, power = "") =>
  defect.image.unit === setUp.unit || shown === "–" ? shown : [shown, ` ${defect.image.unit}${power}`];
// Sizes in pixels cannot be ranked among those in millimetres.
const size = (field) => (defect) => (defect.image.unit === setUp.unit ? defect[field] : null);
const kindCell = (d) => [d.kind, !!d.isCut && element("small", {}, "\u00a0(cut)"), defectMarks(d), repeatNote(d), !!d.note && element("div", { class: "note" }, d.note)];
// A column of the class `more` is left out on paper and on a phone, and one of `wide` on a phone.
const COLUMNS = {
  image: { title: "Image", style: "text name", key: (d) => d.image.order, cell: (d) => element("button", {}, d.image.name) },
  id: { title: "No.", key: (d) => d.id, cell: (d) => [d.id, d.isPossible && "?"] },
  kind: { title: "Kind", style: "text kind", key: (d) => d.kind, cell: kindCell },
  length: { title: `Length, ${setUp.unit}`, key: size("length"), cell: (d) => sized(d, figure(d.length)) },
  mean: { title: `Mean width, ${setUp.unit}`, style: "wide", key: size("mean"), cell: (d) => sized(d, width(d, "mean")) },
  max: { title: `Max width, ${setUp.unit}`, style: "width", key: (d) => (d.quality ? null : size("max")(d)), cell: (d) => [sized(d, width(d, "max")), gauge(d)] },
  area: { title: `Area, ${setUp.unit}²`, style: "wide", key: size("area"), cell: (d) => sized(d, figure(d.area), "²") },
  confidence: { title: "Confidence", style: "more", key: (d) => d.confidence, cell: (d) => d.confidence?.toFixed(2) },
  source: { title: "Width from", style: "text more", key: (d) => d.source, cell: (d) => d.source },
  band: { title: "Width band", style: "text wide", key: (d) => bands.indexOf(d.band), cell: bandOf },
  profile: { title: "Profile", style: "text more", cell: smallProfile },
};
const hasConfidence = TIERS.some((tier) => all[tier].some((defect) => defect.confidence != null));
const without = (...names) =>
  Object.entries(COLUMNS).filter(([name]) => !names.includes(name) && (hasConfidence || name !== "confidence")).map(([, column]) => column);
const CARD_COLUMNS = without("image", "mean", "confidence", "source");

const lists = {
  defects: { columns: without(), column: COLUMNS.max, isDescending: true, first: 0, shown: [] },
  possible: { columns: without("source", "band", "profile"), column: COLUMNS.confidence, isDescending: true, first: 0, shown: [] },
  photos: { first: 0, shown: [] },
};
const showing = { isPrinting: false, passes: () => true };

function row(defect, columns) {
  const cells = columns.map((column) => element("td", { class: column.style }, column.cell(defect)));
  const attributes = { "data-id": defect.id, class: defect.isPossible && "possible", onclick: () => openViewer(defect.image, defect) };
  return element("tr", attributes, cells);
}

function card(image) {
  const listed = TIERS.map((tier) => image[tier].filter(showing.passes).slice(0, ROWS_PER_PHOTO[tier]));
  const shortfalls = TIERS.map((tier, k) => listed[k].length < image.counts[tier] &&
    ` ${listed[k].length} of its ${whole(image.counts[tier])} ${k ? "possible " : ""}defects are listed.`);
  const picture = element("img", {
    // Not lazy: Ctrl+P prints only the pictures that have been loaded.
    width: image.size[0], height: image.size[1],
    alt: `${image.name} with its defects outlined`, src: image.overlay,
  });
  return element(
    "article", {},
    element(
      "header", {},
      element("h3", {}, image.name),
      element(
        "p", { class: "quiet" }, imageMarks(image), " ", image.caption, shortfalls,
        element("span", { class: "screen" }, image.maps.map(([href, title]) => [" ", element("a", { href }, title)])),
      ),
    ),
    element("button", { type: "button", onclick: () => openViewer(image) }, picture),
    listed.flat().length > 0 && element(
      "table", {},
      element("thead", {}, element("tr", {}, CARD_COLUMNS.map((column) => element("th", { class: column.style }, column.title)))),
      element("tbody", {}, listed.flat().map((defect) => row(defect, CARD_COLUMNS))),
    ),
  );
}

function sortList(tier) {
  const list = lists[tier];
  const sign = list.isDescending ? -1 : 1;
  for (const defect of list.shown) defect.key = list.column.key(defect);
  list.shown.sort(({ key: a }, { key: b }) => (a == null) - (b == null) || (a < b ? -sign : a > b ? sign : 0));
  list.first = 0;
  showPage(tier);
}

function heads(tier) {
  const list = lists[tier];
  return list.columns.map((column, k) => {
    const isCurrent = column === list.column;
    const onclick = () => {
      list.isDescending = isCurrent ? !list.isDescending : !column.style?.includes("text");
      list.column = column;
      sortList(tier);
      find(`#${tier} th:nth-child(${k + 1}) button`).focus();
    };
    return element(
      "th", { class: column.style, "aria-sort": isCurrent && (list.isDescending ? "descending" : "ascending") },
      // Chromium leaves buttons out of the heading that it repeats on each printed page.
      column.key && !showing.isPrinting ? element("button", { type: "button", onclick }, column.title) : column.title,
    );
  });
}

function showPage(part) {
  const { shown, columns } = lists[part];
  const step = (showing.isPrinting ? PRINT_SIZES : PAGE_SIZES)[part];
  const first = showing.isPrinting && shown.length <= step ? 0 : lists[part].first;
  const page = shown.slice(first, first + step);
  const [top, bottom] = document.querySelectorAll(`#${part} nav`);
  const turn = (title, to) => element("button", {
    type: "button", disabled: to < 0 || to >= shown.length,
    onclick: () => {
      lists[part].first = to;
      showPage(part);
      top.scrollIntoView({ block: "nearest" });
      const buttons = [...top.querySelectorAll("button:enabled")];
      (buttons.find((button) => button.textContent === title) ?? buttons[0]).focus({ preventScroll: true });
    },
  }, title);
  const paging = () => [`${whole(first + 1)} to ${whole(first + page.length)} of ${whole(shown.length)}`, turn("Previous", first - step), turn("Next", first + step)];
  fill(top, shown.length > step ? paging() : shown.length ? `${whole(shown.length)} in all` : "None");
  fill(bottom, shown.length > step && paging());
  if (part === "photos") return void fill(find("#photos > div"), page.map(card));
  fill(find(`#${part} thead`), shown.length > 0 && element("tr", {}, heads(part)));
  fill(find(`#${part} tbody`), page.map((defect) => row(defect, columns)));
}

function setPrinting(isPrinting) {
  if (showing.isPrinting === isPrinting) return;
  showing.isPrinting = isPrinting;
  // On paper the long tables are an appendix.
  find("#photos")[isPrinting ? "after" : "before"](find("#defects"), find("#possible"));
  Object.keys(lists).forEach(showPage);
}

find("#possible").hidden = !all.possible.length;
find("#print").onclick = async () => {
  setPrinting(true);
  // Not every browser waits for pictures that are added as it starts to print.
  const loading = [...document.querySelectorAll("article img")].filter((picture) => !picture.complete);
  await Promise.all(loading.map((picture) => new Promise((done) => (picture.onload = picture.onerror = done))));
  print();
};
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
