// The filter by band and by name, and the totals of what it lets through.

const search = find("#search");
const boxes = bands.map(() => element("input", { type: "checkbox", onchange: () => applyFilters() }));

function showSelection(chosen) {
  const defects = lists.defects.shown;
  const inUnit = defects.filter((defect) => defect.image.unit === setUp.unit);
  const widest = inUnit.reduce((best, d) => (!d.quality && d.max > (best?.max ?? 0) ? d : best), null);
  const leftOut = images.reduce((sum, { counts }) => sum + counts.defects + counts.possible, 0) - all.defects.length - all.possible.length;
  const notes = (chosen.length ? `Showing only: ${chosen.join("; ")}. ` : "") +
    (leftOut ? `The ${whole(leftOut)} smallest defects of the busiest images are only in the CSV tables.` : "");
  const tile = (value, text) => element("div", {}, element("b", {}, value), " ", text);
  document.body.classList.toggle("filtered", chosen.length > 0);
  find("#filtered").textContent = notes;
  fill(
    find("#selection"),
    chosen.length > 0 && [
      element("p", { class: "warning" }, "This is an extract. ", notes, " The totals count only that; the notes below them are of the whole survey."),
      element(
        "div", { class: "totals" },
        tile(whole(new Set(defects.map((defect) => defect.image)).size), "images with such defects"),
        tile(whole(new Set(defects.map((defect) => defect.uniqueId ?? defect)).size), "defects"),
        tile(`${figure(inUnit.reduce((sum, defect) => sum + (defect.uniqueLength ?? defect.length ?? 0), 0))} ${setUp.unit}`, "of crack"),
        widest && tile([width(widest, "max"), ` ${setUp.unit}`], `at the widest, in ${widest.image.name}`),
      ),
    ],
  );
}

function applyFilters() {
  const text = folded(search.value.trim());
  const isNamed = (defect) =>
    defect.image.text.includes(text) || foldedKinds.get(defect.kind).includes(text) || (!!defect.uniqueId && folded(defect.uniqueId) === text);
  const chosen = new Set(bands.filter((_, k) => boxes[k].checked));
  showing.passes = (defect) => (!chosen.size || chosen.has(defect.band)) && isNamed(defect);
  for (const tier of TIERS) {
    lists[tier].shown = all[tier].filter(showing.passes);
    sortList(tier);
  }
  lists.photos.shown = images.filter(
    (image) => (!chosen.size && image.text.includes(text)) || TIERS.some((tier) => image[tier].some(showing.passes)),
  );
  lists.photos.first = 0;
  showPage("photos");
  showSelection([...chosen].map((band) => band.name).concat(text ? `“${search.value.trim()}”` : []));
  history.replaceState({ search: search.value, bands: [...chosen].map((band) => band.name) }, "");
}

// A browser would fill the form in again after Back without telling the script, so the form forbids
// that, and the filter is kept in the history.
search.value = history.state?.search ?? "";
bands.forEach((band, k) => {
  boxes[k].checked = history.state?.bands.includes(band.name) ?? false;
  find("#band-filter").append(element("label", {}, boxes[k], " ", bandLabel(band)));
  find("#legend").append(bandLabel(band));
});
search.oninput = applyFilters;
find("#filters").onsubmit = (event) => event.preventDefault();
applyFilters();
