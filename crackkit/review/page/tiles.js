// A photo's tiles: fetched when a viewer wants them, a few at a time, and drawn coarse to fine.

import { send } from "./api.js";
import { say } from "./dom.js";

const TILE_PX = Number(document.documentElement.dataset.tilePx);
const MOST_HELD = 240, MOST_LOADING = 4, RETRY_MS = 1500;

const held = new Map(); // by address, the least recently drawn first
const loading = new Set();
const wanted = new Map(); // by viewer

const address = (key, factor, column, row) => `images/${key}/tiles/${factor}/${column}/${row}`;

// Has the server read a photo before it is asked for.
export function warm(key) {
  send(address(key, 1, 0, 0)).catch(() => {});
}

export function drawTiles(viewer, context) {
  const { key, size } = viewer.image, [left, top, right, bottom] = viewer.visible();
  const coarsest = 2 ** Math.max(Math.ceil(Math.log2(Math.max(...size) / TILE_PX)), 0);
  const level = Math.floor(Math.log2(1.2 / (viewer.zoom * devicePixelRatio)));
  const finest = Math.min(2 ** Math.max(level, 0), coarsest), missing = [];
  // Close up, an inspector should see the photo's own pixels.
  context.imageSmoothingEnabled = viewer.zoom < 6;
  for (let factor = coarsest; factor >= finest; factor /= 2) {
    const side = TILE_PX * factor;
    for (let row = Math.max(Math.floor(top / side), 0); row * side < Math.min(bottom, size[1]); row++) {
      for (let column = Math.max(Math.floor(left / side), 0); column * side < Math.min(right, size[0]); column++) {
        const path = address(key, factor, column, row), tile = held.get(path);
        if ((factor === finest || factor === coarsest) && (!tile || tile.isStale)) missing.push(path);
        if (!tile?.bitmap) continue;
        held.delete(path);
        held.set(path, tile);
        // On whole device pixels, or seams would show.
        const [x0, y0] = viewer.toDevice(column * side, row * side);
        const [x1, y1] = viewer.toDevice(Math.min((column + 1) * side, size[0]), Math.min((row + 1) * side, size[1]));
        context.drawImage(tile.bitmap, x0, y0, x1 - x0, y1 - y0);
      }
    }
  }
  wanted.set(viewer, missing);
  viewer.canvas.ariaBusy = missing.some((path) => !held.has(path));
  loadSome();
}

function loadSome() {
  for (const path of [...wanted.values()].flat()) {
    if (loading.size >= MOST_LOADING) return;
    if (!loading.has(path) && (held.get(path)?.isStale ?? true)) load(path);
  }
}

async function load(path) {
  const tile = {}, redraw = () => [...wanted.keys()].forEach((viewer) => viewer.redraw());
  let isFinal = false;
  loading.add(path);
  try {
    const response = await send(path);
    tile.bitmap = await createImageBitmap(await response.blob());
    isFinal = response.status === 200;
  } catch (error) {
    say(error.message, true);
  }
  loading.delete(path);
  held.get(path)?.bitmap?.close();
  held.set(path, tile);
  if (!isFinal) setTimeout(() => ((tile.isStale = true), redraw()), RETRY_MS);
  for (const [old, { bitmap }] of held) {
    if (held.size <= MOST_HELD) break;
    bitmap?.close();
    held.delete(old);
  }
  redraw();
  loadSome();
}
