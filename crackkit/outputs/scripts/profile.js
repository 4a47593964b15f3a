// A crack's width from end to end. All cracks in one unit share one axis. It goes by the square root
// of the width, so that a hairline still shows beside the widest crack.

const PLOT = { left: 34, top: 16, width: 282, height: 84 };

function samplesOf({ profile, max, image }) {
  const bytes = Array.from(atob(profile.samples ?? profile[0]), (letter) => letter.charCodeAt(0));
  const colours = setUp.stretchColours[image.unit];
  // Earlier releases kept only each stretch's peak, and not its place.
  if (!profile.samples) return bytes.map((level) => ({ width: (level / 255) * max, colour: "#8b949e" }));
  const [left, top, across, down] = profile.box;
  return Array.from({ length: bytes.length / 4 }, (_, k) => {
    const [level, band, x, y] = bytes.slice(4 * k, 4 * k + 4);
    return {
      width: (level / 255) * max, colour: colours[band], isMeasured: band < colours.length - 1,
      x: left + (x / 255) * across, y: top + (y / 255) * down,
    };
  });
}

function axisOf(unit) {
  const limits = widthBands[unit].map((band) => band.upTo).filter((limit) => limit != null);
  const top = Math.max(setUp.greatestWidths[unit], limits[0] ?? 0) || 1;
  const y = (width) => PLOT.top + PLOT.height * (1 - Math.sqrt(Math.min(width / top, 1)));
  return { top, y, limits: limits.filter((limit) => limit <= top) };
}

function plot(samples, { y, limits }) {
  const step = PLOT.width / samples.length;
  const bars = new Map();
  samples.forEach(({ width, colour }, k) => {
    bars.set(colour, (bars.get(colour) ?? "") + `M${PLOT.left + k * step} ${y(0)}V${y(width)}h${step}V${y(0)}z`);
  });
  const lines = [0, ...limits].map((limit) => `M${PLOT.left} ${y(limit)}h${PLOT.width}`).join("");
  return [
    [...bars].map(([colour, d]) => element("path", { class: "bars", d, fill: colour })),
    element("path", { class: "band-lines", d: lines }),
  ];
}

function smallProfile(defect) {
  if (!defect.profile) return null;
  const viewBox = `${PLOT.left} ${PLOT.top} ${PLOT.width} ${PLOT.height}`;
  const drawn = plot(samplesOf(defect), axisOf(defect.image.unit));
  return element("svg", { class: "profile", viewBox, preserveAspectRatio: "none", "aria-hidden": true }, drawn);
}

// `goTo` is given the sample that was clicked.
function largeProfile(defect, goTo) {
  if (!defect.profile) return null;
  const { unit } = defect.image;
  const samples = samplesOf(defect);
  const axis = axisOf(unit);
  const label = (x, y, anchor, text) => element("text", { x, y, "text-anchor": anchor }, text);
  const ticks = [];
  for (const tick of [0, ...axis.limits, axis.top]) {
    if (!ticks.length || axis.y(ticks.at(-1)) - axis.y(tick) >= 10) ticks.push(tick);
  }
  const title = defect.profile.samples ? `Width, ${unit}` : `Peak width of each stretch, ${unit}`;
  const reading = label(PLOT.left + PLOT.width, 9, "end", "");
  const cursor = element("path", { class: "cursor" });
  const onclick = (event) => {
    const { x } = new DOMPoint(event.clientX, event.clientY).matrixTransform(event.currentTarget.getScreenCTM().inverse());
    const k = Math.floor(((x - PLOT.left) / PLOT.width) * samples.length);
    if (samples[k]?.x == null) return;
    event.stopPropagation();
    const share = (k + 0.5) / samples.length;
    cursor.setAttribute("d", `M${PLOT.left + share * PLOT.width} ${PLOT.top}v${PLOT.height}`);
    const read = samples[k].isMeasured ? `${defect.isBound ? "≤ " : ""}${figure(samples[k].width)}` : "Not measured";
    reading.textContent = `${read} at ${figure(share * defect.length)} ${unit}`;
    goTo(samples[k]);
  };
  return element(
    "svg", { class: "profile", viewBox: "0 0 320 116", role: "img", "aria-label": "The width along the crack", onclick },
    plot(samples, axis), cursor, reading,
    label(0, 9, "start", title),
    ticks.map((tick) => label(PLOT.left - 4, axis.y(tick) + 4, "end", Number(tick.toPrecision(3)))),
    label(PLOT.left, 113, "start", "0"),
    label(PLOT.left + PLOT.width, 113, "end", `${figure(defect.length)} ${unit} along`),
  );
}
