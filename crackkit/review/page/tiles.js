// A photo's tiles: fetched when a viewer wants them, a few at a time, and drawn coarse to fine.

import { send } from "./api.js";
import { say } from "./dom.js";

const TILE_PX = Number(document.documentElement.dataset.tilePx);
const MOST_HELD = 240, MOST_LOADING = 4, RETRY_MS = 1500;

const held = new Map(); // by address, the least recently drawn first
const loading = new Set();
const wanted = new Map(); // by viewer
let ahead = [];

const address = (key, factor, column, row) => `images/${key}/tiles/${factor}/${column}/${row}`;

// The tiles of a view, a list for each level, from the coarsest to the one that its zoom needs.
function levelsOf({ key, size }, [left, top, right, bottom], zoom) {
  const coarsest = 2 ** Math.max(Math.ceil(Math.log2(Math.max(...size) / TILE_PX)), 0);
  const finest = 2 ** Math.max(Math.floor(Math.log2(1.2 / (zoom * devicePixelRatio))), 0), levels = [];
  for (let factor = coarsest; factor >= Math.min(finest, coarsest); factor /= 2) {
    const side = TILE_PX * factor, tiles = [];
    for (let row = Math.max(Math.floor(top / side), 0); row * side < Math.min(bottom, size[1]); row++) {
      for (let column = Math.max(Math.floor(left / side), 0); column * side < Math.min(right, size[0]); column++) {
        const far = [Math.min((column + 1) * side, size[0]), Math.min((row + 1) * side, size[1])];
        tiles.push({ path: address(key, factor, column, row), near: [column * side, row * side], far });
      }
    }
    levels.push(tiles);
  }
  return levels;
}

const isDue = (path) => held.get(path)?.isStale ?? true;
const dueOf = (levels) => [...levels[0], ...levels.at(-1)].map(({ path }) => path).filter(isDue);

// Fetches the tiles of views that are likely to come next, whenever nothing else is wanted.
export function fetchAhead(image, views) {
  ahead = views.flatMap(([visible, zoom]) => dueOf(levelsOf(image, visible, zoom)));
}

export function drawTiles(viewer, context) {
  const levels = levelsOf(viewer.image, viewer.visible(), viewer.zoom), due = dueOf(levels);
  const whole = levels.findLastIndex((tiles) => tiles.every(({ path }) => held.get(path)?.bitmap));
  // Close up, an inspector should see the photo's own pixels.
  context.imageSmoothingEnabled = viewer.zoom < 6;
  for (const { path, near, far } of levels.slice(Math.max(whole, 0)).flat()) {
    const tile = held.get(path);
    if (!tile?.bitmap) continue;
    held.delete(path);
    held.set(path, tile);
    // On whole device pixels, or seams would show.
    const [x0, y0] = viewer.toDevice(...near), [x1, y1] = viewer.toDevice(...far);
    context.drawImage(tile.bitmap, x0, y0, x1 - x0, y1 - y0);
  }
  wanted.set(viewer, due);
  viewer.canvas.ariaBusy = due.some((path) => !held.has(path));
  loadSome();
}

function loadSome() {
  for (const path of [...wanted.values()].flat()) {
    if (loading.size < MOST_LOADING && !loading.has(path) && isDue(path)) load(path);
  }
  ahead = ahead.filter(isDue);
  if (!loading.size && ahead.length) load(ahead.shift());
}

async function load(path) {
  const tile = { isStale: false }, redraw = () => wanted.forEach((paths, viewer) => paths.includes(path) && viewer.redraw());
  let isFinal = false;
  loading.add(path);
  try {
    const response = await send(path);
    tile.bitmap = await createImageBitmap(await response.blob());
    isFinal = response.status === 200;
  } catch (error) {
    if ([...wanted.values()].flat().includes(path)) say(error.message, true);
  }
  loading.delete(path);
  held.get(path)?.bitmap?.close();
  held.set(path, tile);
  if (!isFinal) setTimeout(() => ((tile.isStale = true), wanted.forEach((_, viewer) => viewer.redraw())), RETRY_MS);
  for (const [old, { bitmap }] of held) {
    if (held.size <= MOST_HELD) break;
    bitmap?.close();
    held.delete(old);
  }
  redraw();
  loadSome();
}
