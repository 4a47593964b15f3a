import ezdxf
import numpy as np
import pytest
from pytest import approx

import crackkit
from crackkit import CrackkitError
from crackkit.cli import main
from crackkit.structures.scale import Scale
from tests.builders import bar, rows
from tests.outputs.surveys import inspected, mixed


def boxes(path):
    """By layer: the left, bottom, right and top of its one line."""
    lines = ezdxf.readfile(path).modelspace().query("LWPOLYLINE")
    points = {line.dxf.layer: np.array(line.get_points("xy")) for line in lines}
    assert len(points) == len(lines)
    return {layer: [*xy.min(axis=0), *xy.max(axis=0)] for layer, xy in points.items()}


def test_a_photo_is_drawn_in_millimetres_from_its_bottom_left_corner(tmp_path):
    out = mixed(tmp_path)
    assert main(["report", str(out), "--dxf"]) == 0
    assert sorted(path.name for path in (out / "cad").iterdir()) == [
        "both.png.dxf",
        "spall.png.dxf",
    ]
    assert ezdxf.readfile(out / "cad/both.png.dxf").units == ezdxf.units.MM
    # The centreline is traced through the middle of row 43, which is 52.5 px above the bottom.
    assert {row["y_px"] for row in rows(out / "profiles.csv")} == {"43.0"}
    assert boxes(out / "cad/both.png.dxf") == {
        "photo edge": approx([0, 0, 80, 48]),
        "crack centreline": approx([15, 26.25, 65, 26.25], abs=0.1),
        "crack outline": approx([15, 25, 65, 28], abs=0.4),
    }
    crackkit.open_survey(out).reject("spall.png", 1)
    crackkit.report(out, mm_per_px=1)  # drawings follow, without being asked for again
    assert [path.name for path in (out / "cad").iterdir()] == ["both.png.dxf"]
    assert boxes(out / "cad/both.png.dxf")["photo edge"] == approx([0, 0, 160, 96])


def test_it_needs_a_scale_and_is_no_mirror_image(tmp_path):
    out = inspected(tmp_path, {"a.png": bar()})
    with pytest.raises(CrackkitError, match="Give a scale"):
        crackkit.report(out, dxf=True)
    crackkit.open_survey(out).set_scale("a.png", Scale(np.diag([2.0, -2, 1]), "person", 2))
    crackkit.report(out, dxf=True)
    assert boxes(out / "cad/a.png.dxf")["crack centreline"] == approx([60, 105, 260, 105], abs=0.4)
