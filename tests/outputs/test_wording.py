import tomllib

import pytest

import crackkit
from crackkit import CrackkitError
from crackkit.io.read import read_photo
from crackkit.measure import bands
from crackkit.outputs.failures import plain_failure
from crackkit.outputs.overview import Overview
from crackkit.outputs.wording import standard_of
from crackkit.scales import CameraDistance, PrintedTarget
from crackkit.scales.source import Photo
from crackkit.structures.results import ImageResult
from tests.builders import bar, photo_of, save


def standard(width_bands):
    run = {"settings": crackkit.Options(bands=width_bands).described()}
    return standard_of(Overview(run, [ImageResult("a.png", mm_per_px=1)]))


def test_every_built_in_standard_is_named():
    names = tomllib.loads(bands._BUILT_IN.read_text())
    titles = {name: standard(crackkit.load_bands(name)) for name in names}
    assert len(set(titles.values())) == len(names)
    assert all(name.split("-")[0].upper() in title for name, title in titles.items())
    assert standard(bands.WidthBands("max", {"any": float("inf")})) == "Limits set for this survey"
    assert standard(None) == "Fixed steps of width, from no standard"


@pytest.mark.parametrize("scale", [CameraDistance(1000), PrintedTarget(100)])
def test_a_photo_without_its_scale_is_said_to_give_none(tmp_path, scale):
    path = save(tmp_path / "a.png", photo_of(bar()))
    with pytest.raises(CrackkitError) as raised:
        crackkit.Options(scale=scale).scale_of("a.png", Photo(path, read_photo(path)))
    assert plain_failure("east/a.png", str(raised.value)) == "east/a.png gave no scale."


def test_an_unforeseen_error_shows_none_of_its_text():
    error = "a.png failed with KeyError: '/home/me/a'"
    assert plain_failure("a.png", error) == "a.png could not be examined."
