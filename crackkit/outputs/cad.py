"""Defects as DXF drawings: an orthomosaic's on the map, and a photo's in millimetres."""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from crackkit.imaging.outlines import simplified, trace_outlines
from crackkit.outputs.settings import CAD_FOLDER, OutputSettings
from crackkit.outputs.sized import SizedImage, size_image
from crackkit.overlaps.plane import Plane, plane_of
from crackkit.registration.mapping import projected
from crackkit.store.encoding import as_text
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
    """Draw each image that has defects and a scale, but no georeference, into the folder `cad`.

    Each flat group of overlapping photos gets one drawing as well.
    """
    outdated = set(folder.files.under([CAD_FOLDER]))
    for entry in folder.database.entries():
        record = folder.database.record(entry.name)
        if record is None or record.scale is None or record.georeference is not None:
            continue
        if (image := size_image(record, settings)).findings:
            path = result_path(CAD_FOLDER, entry.name, ".dxf")
            folder.files.write({path: _photo_drawing(image, record.scale)})
            outdated.discard(path)
    for group in folder.database.overlaps.groups():
        plane = plane_of(folder.database, group)
        if plane and plane.is_in_mm and (content := _group_drawing(folder, settings, plane)):
            path = result_path(CAD_FOLDER, group, ".map.dxf")
            folder.files.write({path: content})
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


def counted_shapes(image: SizedImage) -> tuple[Lines, Lines]:
    """As `shapes_of`, without what other photos count. A crack has only its centrelines."""
    lines: dict[int, list[np.ndarray]] = defaultdict(list)
    for branch, is_counted in image.counted_branches():
        for start, stop in np.flatnonzero(np.diff(is_counted, prepend=False, append=False)).reshape(
            -1, 2
        ):
            # One station further, so that the stretches of two photos meet.
            if len(part := branch.profile[start : stop + 1, :2] + 0.5) > 1:
                lines[branch.defect_id].append(
                    simplified(part, _CENTRELINE_TOLERANCE_PX, is_ring=False)
                )
    rings: dict[int, Sequence[np.ndarray]] = defaultdict(list)
    for finding, defect in zip(image.findings, image.result.defects, strict=True):
        if finding.trace is None and not defect.is_repeat:
            if finding.line_xy is None:
                rings[finding.defect_id] = trace_outlines(finding.outline)[0]
            else:
                lines[finding.defect_id].append(finding.line_xy + 0.5)
    return [lines[f.defect_id] for f in image.findings], [
        rings[f.defect_id] for f in image.findings
    ]


def moved(shapes: Lines, move: Move) -> Iterator[list[np.ndarray]]:
    """The same shapes, with all their points moved in one call."""
    parts = [part for shape in shapes for part in shape]
    points = move(np.vstack(parts)) if parts else np.empty((0, 2))
    each = iter(np.split(points, np.cumsum([len(part) for part in parts], dtype=int)))
    return ([next(each) for _ in shape] for shape in shapes)


class Drawing:
    """A DXF drawing with layers for each category's centrelines, outlines and numbers.

    Args:
        metres_per_unit: Of its coordinates.
        crs: Their coordinate system's name, if they have one.
    """

    def __init__(self, metres_per_unit: float, crs: str | None = None) -> None:
        import ezdxf

        self._dxf = ezdxf.new("R2010", units=_DXF_UNITS.get(round(metres_per_unit, 8), 0))
        if crs is not None:
            self._dxf.header.custom_vars.append("CRS", crs[:250])
        self._dxf.appids.add(_APP)
        self._space, self._metres_per_unit = self._dxf.modelspace(), metres_per_unit
        self._corners: list[np.ndarray] = []

    def add_frame(self, frame_xy: np.ndarray) -> None:
        """Draw a photo's edge through its corners."""
        layer = self._layer("photo edge")
        self._space.add_lwpolyline(frame_xy.tolist(), close=True, dxfattribs={"layer": layer})
        self._corners += list(frame_xy)

    def add_defects(
        self, image: SizedImage, shapes: tuple[Lines, Lines], move: Move, *, once: bool = False
    ) -> None:
        """Draw an image's defects.

        Args:
            image: One that has a scale.
            shapes: From `shapes_of`, or from `counted_shapes`.
            move: To the drawing's coordinates.
            once: Whether to give them their `unique_` ids and sizes.
        """
        import ezdxf

        space, prefix = self._space, "unique_" * once
        text_height = _TEXT_HEIGHT_PX * (image.result.mm_per_px or 1) / 1000 / self._metres_per_unit
        plainer = [
            [simplified(r, _CAD_TOLERANCE_PX, is_ring=True) for r in own] for own in shapes[1]
        ]
        columns = image.result.defects, moved(shapes[0], move), moved(plainer, move)
        for defect, lines, rings in zip(*columns, strict=True):
            colour = ezdxf.rgb2int(image.classes.rgb_of(defect))
            style = {
                kind: {
                    "layer": self._layer(f"{defect.category[:200]} {kind}"),
                    "true_color": colour,
                }
                for kind in ("centreline", "outline", "number")
            }
            names = f"{prefix}length_mm", "max_width_mm", f"{prefix}area_mm2"
            sizes = [(1071, defect.defect_id), *((1040, getattr(defect, k) or 0) for k in names)]
            for kind, parts in (("centreline", lines), ("outline", rings)):
                for part in parts:
                    line = space.add_lwpolyline([], close=kind == "outline", dxfattribs=style[kind])
                    # Adding them one by one takes time that grows with the square of their number.
                    line.lwpoints.set(np.pad(part.round(5), ((0, 0), (0, 3))))
                    line.set_xdata(_APP, sizes)
            for first in (rings or lines)[:1]:
                text = as_text(str(defect.unique_id if once else defect.defect_id))[-250:]
                label = space.add_text(text, height=text_height, dxfattribs=style["number"])
                label.set_placement(tuple(first[0]))
                self._corners += [first.min(axis=0), first.max(axis=0)]

    def to_bytes(self) -> bytes:
        """The file's content."""
        if self._corners:  # or the drawing would open far away, at the map's origin
            low, high = np.min(self._corners, axis=0), np.max(self._corners, axis=0)
            self._space.reset_extents((*low, 0), (*high, 0))
            self._dxf.set_modelspace_vport(1.1 * (high - low).max(), tuple((low + high) / 2))
        text = io.StringIO()
        self._dxf.write(text)
        return self._dxf.encode(text.getvalue())

    def _layer(self, name: str) -> str:
        layer = re.sub(r'[<>/\\":;?*|=`,]', "_", name)
        if layer not in self._dxf.layers:
            self._dxf.layers.add(layer)
        return layer


def _group_drawing(folder: ResultFolder, settings: OutputSettings, plane: Plane) -> bytes | None:
    """None if the group has no defect."""
    corners, signs = np.vstack(list(plane.frames.values())), np.array([1, -1])
    origin_mm = np.array([corners[:, 0].min(), corners[:, 1].max()])

    def move(homography: np.ndarray, points_px: np.ndarray) -> np.ndarray:
        return (projected(homography, points_px - 0.5) - origin_mm) * signs

    drawing, has_defects = Drawing(0.001), False
    for record in filter(None, map(folder.database.record, plane.homographies)):
        image, homography = size_image(record, settings), plane.homographies[record.name]
        drawing.add_frame((plane.frames[record.name] - origin_mm) * signs)
        drawing.add_defects(image, counted_shapes(image), partial(move, homography), once=True)
        has_defects |= bool(image.findings)
    return drawing.to_bytes() if has_defects else None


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

    drawing = Drawing(0.001)
    if has_frame:
        drawing.add_frame(move(frame_px))
    drawing.add_defects(image, shapes_of(image), move)
    return drawing.to_bytes()
