import subprocess
import sys

import numpy as np
import openvino
import pytest
from openvino import opset13 as ops

from crackkit.datasets.synthetic.samples import sample_scene
from crackkit.imaging.sampling import resized
from crackkit.inference import model_cache, runtime
from crackkit.inference.graph_edits import drop_repeated_rounding
from crackkit.weights import SHIPPED_MODEL

PIXELS = np.arange(18 * 2 * 5, dtype=np.uint8).reshape(18, 2, 5)


def graph_of(step):
    pixels = ops.parameter([1, *PIXELS.shape], np.uint8)
    return openvino.Model([step(pixels)], [pixels])


def plus(number):
    return graph_of(lambda pixels: ops.add(pixels, np.uint8(number)))


def plain_run(graph, pixels):
    model = runtime._core().compile_model(graph, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return model(pixels[None])[0][0]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "crackkit"


def test_the_edits_keep_the_scores_of_the_shipped_network():
    rgb = resized(sample_scene("concrete-wide")[0], 384, 512)
    graph = runtime._core().read_model(SHIPPED_MODEL)
    runtime._detached_scene(graph, "")
    expected, steps = plain_run(graph, rgb), len(graph.get_ops())
    assert expected.max() > 200
    drop_repeated_rounding(graph)
    assert len(graph.get_ops()) < steps
    # A sum that lies halfway between two levels may be rounded the other way.
    assert (runtime.compiled(graph)(rgb) == expected).mean() > 0.995


@pytest.mark.parametrize("mode", ["depth_first", "blocks_first"])
def test_a_last_shuffle_of_several_classes_gives_the_same(mode):
    graph = graph_of(lambda pixels: ops.depth_to_space(pixels, mode, 3))
    expected = plain_run(graph, PIXELS)
    assert np.array_equal(runtime.compiled(graph)(PIXELS), expected)


def test_the_cache_tells_models_apart_and_stays_small(cache, monkeypatch):
    monkeypatch.setattr(model_cache, "_MOST_MODELS", 2)
    for number in (1, 2, 1, 3, 4, 5):
        assert np.array_equal(runtime.compiled(plus(number), str(number))(PIXELS), PIXELS + number)
    assert len(list(cache.iterdir())) == 2


def test_a_known_file_is_not_compiled_again(cache):
    runtime.compiled(plus(1), "same")
    assert np.array_equal(runtime.compiled(plus(2), "same")(PIXELS), PIXELS + 1)


@pytest.mark.parametrize(
    "spoil", [lambda _: b"", lambda own: own[:-9], lambda own: own[:9] + b"?" + own[10:]]
)
def test_a_damaged_model_is_compiled_again(cache, spoil):
    runtime.compiled(plus(1), "same")
    (blob,) = cache.iterdir()
    blob.write_bytes(spoil(blob.read_bytes()))
    assert np.array_equal(runtime.compiled(plus(2), "same")(PIXELS), PIXELS + 2)


def test_a_cache_that_cannot_be_written_is_done_without(cache):
    cache.touch()
    assert np.array_equal(runtime.compiled(plus(1), "1")(PIXELS), PIXELS + 1)


def test_a_recalled_model_gives_the_same_scores_and_leaves_the_locale_alone(cache):
    script = """
import locale, zlib
from crackkit.datasets.synthetic.samples import sample_scene
from crackkit.inference.runtime import load_exported
from crackkit.weights import SHIPPED_MODEL
before = locale.setlocale(locale.LC_ALL)
scores, _, scene = load_exported(SHIPPED_MODEL).segmenter.scores(sample_scene("asphalt")[0])
assert locale.setlocale(locale.LC_ALL) == before
print([zlib.crc32(plane) for plane in (scores, *scene.planes.values())])
"""
    compiled, recalled = (subprocess.check_output([sys.executable, "-c", script]) for _ in range(2))
    assert compiled == recalled
    assert len(list(cache.iterdir())) == 2
