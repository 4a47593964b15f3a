"""Defects as DXF drawings: an orthomosaic's on the map, and a photo's in millimetres."""

import io
import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from crackkit.imaging.outlines import simplified, trace_outlines
from crackkit.outputs.settings import CAD_FOLDER, OutputSettings
from crackkit.outputs.sized import SizedImage, size_image
from crackkit.store.files import result_path
from crackkit.store.folder import ResultFolder
from crackkit.structures.scale import Scale

Lines = Sequence[Sequence[np.ndarray]]  # for each defect, its (n, 2) lines or rings
Move = Callable[[np.ndarray], np.ndarray]  # from (n, 2) pixels, counted from the top left corner

_CENTRELINE_TOLERANCE_PX = 0.15
_CAD_TOLERANCE_PX = 0.8  # for outlines: CAD programs labour over many corners
_TEXT_HEIGHT_PX = 30
_DXF_UNITS = {1.0: 6, 0.3048: 2, 0.30480061: 21, 0.001: 4}  # by metres per unit
_APP = "CRACKKIT"


def write_photo_drawings(folder: ResultFolder, settings: OutputSettings) -> None:
    """Draw each image that has defects and a scale, but no georeference, into the folder `cad`."""
    outdated = set(folder.files.under([CAD_FOLDER]))
    for entry in folder.database.entries():
        record = folder.database.record(entry.name)
        if record is None or record.scale is None or record.georeference is not None:
            continue
        if (image := size_image(record, settings)).findings:
            path = result_path(CAD_FOLDER, entry.name, ".dxf")
            folder.files.write({path: _photo_drawing(image, record.scale)})
            outdated.discard(path)
    folder.files.remove(outdated)
    folder.database.commit()


def shapes_of(image: SizedImage) -> tuple[Lines, Lines]:
    """Each defect's centrelines, and its outer ring and its holes, from the top left corner."""
    lines = {f.defect_id: [] if f.line_xy is None else [f.line_xy + 0.5] for f in image.findings}
    for branch in image.branches:
        line = simplified(branch.profile[:, :2] + 0.5, _CENTRELINE_TOLERANCE_PX, is_ring=False)
        lines[branch.defect_id].append(line)
    rings = [trace_outlines(f.outline)[0] if f.outline.count else [] for f in image.findings]
    return list(lines.values()), rings


def moved(shapes: Lines, move: Move) -> Iterator[list[np.ndarray]]:
    """The same shapes, with all their points moved in one call."""
    parts = [part for shape in shapes for part in shape]
    points = move(np.vstack(parts)) if parts else np.empty((0, 2))
    each = iter(np.split(points, np.cumsum([len(part) for part in parts], dtype=int)))
    return ([next(each) for _ in shape] for shape in shapes)


def dxf_bytes(
    image: SizedImage,
    shapes: tuple[Lines, Lines],
    move: Move,
    metres_per_unit: float,
    *,
    crs: str | None = None,
    frame_xy: np.ndarray | None = None,
) -> bytes:
    """A drawing with layers for each category's centrelines, outlines and numbers.

    Args:
        image: One that has a scale.
        shapes: From `shapes_of`.
        move: To the drawing's coordinates.
        metres_per_unit: Of those.
        crs: Their coordinate system's name, if they have one.
        frame_xy: The corners of the photo in them, if its edge is to be drawn.
    """
    import ezdxf

    drawing = ezdxf.new("R2010", units=_DXF_UNITS.get(round(metres_per_unit, 8), 0))
    if crs is not None:
        drawing.header.custom_vars.append("CRS", crs[:250])
    drawing.appids.add(_APP)
    space, corners = drawing.modelspace(), []
    if frame_xy is not None:
        drawing.layers.add("photo edge")
        space.add_lwpolyline(frame_xy.tolist(), close=True, dxfattribs={"layer": "photo edge"})
        corners += list(frame_xy)
    text_height = _TEXT_HEIGHT_PX * (image.result.mm_per_px or 1) / 1000 / metres_per_unit
    plainer = [[simplified(r, _CAD_TOLERANCE_PX, is_ring=True) for r in own] for own in shapes[1]]
    columns = image.result.defects, moved(shapes[0], move), moved(plainer, move)
    for defect, lines, rings in zip(*columns, strict=True):
        style, rgb = {}, image.classes.rgb_of(defect)
        for kind in ("centreline", "outline", "number"):
            layer = re.sub(r'[<>/\\":;?*|=`,]', "_", f"{defect.category[:200]} {kind}")
            if layer not in drawing.layers:
                drawing.layers.add(layer)
            style[kind] = {"layer": layer, "true_color": ezdxf.rgb2int(rgb)}
        sizes: list[tuple[int, float]] = [(1071, defect.defect_id)]
        sizes += [(1040, v or 0) for v in (defect.length_mm, defect.max_width_mm, defect.area_mm2)]
        for kind, parts in (("centreline", lines), ("outline", rings)):
            for part in parts:
                line = space.add_lwpolyline([], close=kind == "outline", dxfattribs=style[kind])
                # Adding points one by one takes time that grows with the square of their number.
                line.lwpoints.set(np.pad(part.round(5), ((0, 0), (0, 3))))
                line.set_xdata(_APP, sizes)
        for first in (rings or lines)[:1]:
            label = space.add_text(
                str(defect.defect_id), height=text_height, dxfattribs=style["number"]
            )
            label.set_placement(tuple(first[0]))
            corners += [first.min(axis=0), first.max(axis=0)]
    if corners:  # or the drawing would open far away, at the map's origin
        low, high = np.min(corners, axis=0), np.max(corners, axis=0)
        space.reset_extents((*low, 0), (*high, 0))
        drawing.set_modelspace_vport(1.1 * (high - low).max(), tuple((low + high) / 2))
    text = io.StringIO()
    drawing.write(text)
    return drawing.encode(text.getvalue())


def _photo_drawing(image: SizedImage, scale: Scale) -> bytes:
    height, width = image.record.shape
    frame_px = np.array([(0, height), (width, height), (width, 0), (0, 0)], float)
    depths = (frame_px - 0.5) @ scale.homography[2, :2] + scale.homography[2, 2]
    # Where the surface's horizon is in the photo, the photo's edge has no place on it.
    has_frame = bool(depths.min() * depths.max() > 0)
    # A drawing's y runs up, and it must be no mirror image, whichever way the scale's axes run.
    is_mirrored = np.linalg.det(scale.homography) * depths.mean() < 0
    signs = np.array([1, 1 if is_mirrored else -1])
    origin_mm = scale.to_mm(frame_px[:1] - 0.5) if has_frame else 0

    def move(points_px: np.ndarray) -> np.ndarray:
        return (scale.to_mm(points_px - 0.5) - origin_mm) * signs

    frame_xy = move(frame_px) if has_frame else None
    return dxf_bytes(image, shapes_of(image), move, 0.001, frame_xy=frame_xy)
