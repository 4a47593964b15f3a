// The survey, as survey_page.py writes it into the page.

const DEFECT_FIELDS = [
  "id", "kind", "category", "band", "area", "length", "mean", "max", "meanDoubt", "maxDoubt",
  "breakOut", "longest", "shortest", "confidence", "gauge", "isBound", "isCut", "isChecked",
  "source", "quality", "note", "uniqueId", "uniqueLength", "repeatNote", "x", "y", "profile",
];
const TIERS = ["defects", "possible"];

const find = (selector) => document.querySelector(selector);
const setUp = JSON.parse(find("#set-up").textContent);
const images = JSON.parse(find("#images").textContent);

// The same for names that differ only in letter case, or in their accents and how those are stored.
const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

// A band is a width class or, for defects without a width, their category.
const widthBands = setUp.classes;
const categoryBands = new Map(setUp.categories.map(([name, colour]) => [name, { name, colour }]));
const possibleBand = { name: "possible", colour: "repeating-linear-gradient(45deg, #141e46 0 2px, #fff 2px 4px)" };
const all = { defects: [], possible: [] };
const foldedKinds = new Map();
images.forEach((image, order) => {
  Object.assign(image, { order, text: folded(image.name) });
  for (const tier of TIERS) {
    image[tier] = image[tier].map((values) => {
      const defect = { image, isPossible: tier === "possible" };
      DEFECT_FIELDS.forEach((field, k) => (defect[field] = values[k]));
      defect.isOrLower = !defect.isPossible && !!defect.isBound && defect.band > 0;
      defect.band = defect.isPossible
        ? possibleBand
        : widthBands[image.unit][defect.band] ?? categoryBands.get(defect.category);
      if (!foldedKinds.has(defect.kind)) foldedKinds.set(defect.kind, folded(defect.kind));
      all[tier].push(defect);
      return defect;
    });
  }
});
const bands = [...Object.values(widthBands).flat(), ...categoryBands.values(), ...(all.possible.length ? [possibleBand] : [])];
