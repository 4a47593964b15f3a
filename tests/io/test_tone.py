"""However a file encodes its greys, they are read as those of sRGB."""

import struct

import cv2
import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, PngImagePlugin

from crackkit.io.read import read_mask_values, read_photo
from crackkit.io.views import opened_view
from tests.builders import save

# No brighter than a grey wall, so that linear values fill only a fifth of their range.
GREY = np.tile(np.arange(128, dtype=np.uint8), (16, 1))
RGB = np.dstack([GREY] * 3)
LIGHT = np.where(RGB <= 10, RGB / 255 / 12.92, ((RGB / 255 + 0.055) / 1.055) ** 2.4)
LINEAR_16 = np.rint(LIGHT * 65535).astype(np.uint16)


def profile(gamma, space="rgb"):
    white = {"whitepoint": (0.3127, 0.329, 1)}
    primaries = {"primaries": (0.64, 0.33, 1, 0.3, 0.6, 1, 0.15, 0.06, 1)} if space == "rgb" else {}
    return imagecodecs.cms_profile(space, gamma=gamma, **white, **primaries)


def error(pixels):
    return abs(pixels - RGB.astype(int)).max()


def error_as_photo_and_mosaic(path):
    with opened_view(path, is_mosaic=True) as view:
        return max(error(view.read(np.s_[0:16, 0:128])), error(read_photo(path)))


@pytest.mark.parametrize("values", [LINEAR_16, np.float32(LIGHT), LINEAR_16[..., 0]])
def test_a_linear_tiff(tmp_path, values):
    space, photometric = ("rgb", "rgb") if values.ndim == 3 else ("gray", "minisblack")
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, values, photometric=photometric, iccprofile=profile(1, space))
    assert error_as_photo_and_mosaic(path) <= 1


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
def test_a_profile_is_applied_to_photos_and_not_to_masks(tmp_path, suffix):
    stored = np.rint(255 * LIGHT ** (1 / 1.8)).astype(np.uint8)
    options = {"quality": 100} if suffix == ".jpg" else {"lossless": True}
    path = save(tmp_path / f"a{suffix}", stored, icc_profile=profile(1.8), **options)
    assert error(stored) > 15
    assert error(read_photo(path)) <= 2
    assert abs(read_mask_values(path) - stored[..., 0].astype(int)).max() <= 1


@pytest.mark.parametrize(
    "icc",
    [imagecodecs.cms_profile("srgb"), b"RGB " * 50, profile(1, "gray")[:99]],
    ids=["sRGB", "nonsense", "cut"],
)
def test_srgb_and_broken_profiles_change_nothing(tmp_path, icc):
    assert error(read_photo(save(tmp_path / "a.png", RGB, icc_profile=icc))) == 0


@pytest.mark.parametrize(("gamma", "stored"), [(1, LINEAR_16[..., 0]), (0.45455, GREY)])
def test_a_pngs_gamma(tmp_path, gamma, stored):
    (info := PngImagePlugin.PngInfo()).add(b"gAMA", struct.pack(">I", round(gamma * 1e5)))
    assert error(read_photo(save(tmp_path / "a.png", stored, pnginfo=info))) <= 1


# The signals of an 18% grey card and of white, from ITU-R BT.2408.
@pytest.mark.parametrize(("transfer", "signals"), [(16, (0.38, 0.58)), (18, (0.38, 0.75))])
def test_an_hdr_heic(tmp_path, transfer, signals):
    stored = np.rint(255 * np.array(signals)).astype(np.uint8).repeat(32)[None].repeat(64, 0)
    heif = pillow_heif.from_pillow(Image.fromarray(stored).convert("RGB"))
    heif.save(path := tmp_path / "a.hif", quality=-1, transfer_characteristics=transfer)
    grey_card, white = read_photo(path)[0, [0, -1], 0]
    assert 98 <= grey_card <= 120  # PQ's is 26 of 203 cd/m2, and HLG's is 18%
    assert white >= 253


@pytest.mark.parametrize("white", [255, 4095, 65535])
@pytest.mark.parametrize("suffix", ["jp2", "j2k"])
def test_jpeg_2000(tmp_path, white, suffix):
    picture = cv2.applyColorMap(2 * GREY, cv2.COLORMAP_JET)
    values = np.rint(picture * (white / 255)).astype(np.min_scalar_type(white))
    content = imagecodecs.jpeg2k_encode(values, codecformat=suffix)
    (path := tmp_path / f"a.{suffix}").write_bytes(content)
    assert np.array_equal(read_photo(path), picture)


@pytest.mark.parametrize(("space", "values"), [("rgb", LINEAR_16), ("gray", LINEAR_16[..., 0])])
def test_a_linear_jpeg_2000(tmp_path, space, values):
    def box(kind, content):
        return struct.pack(">I4s", 8 + len(content), kind) + content

    content = imagecodecs.jpeg2k_encode(values, codecformat="jp2")
    start, end = content.index(b"jp2h") - 4, content.index(b"jp2c") - 4
    header = box(
        b"jp2h", content[start + 8 : start + 30] + box(b"colr", b"\2\0\0" + profile(1, space))
    )
    (path := tmp_path / "a.jp2").write_bytes(content[:start] + header + content[end:])
    assert error_as_photo_and_mosaic(path) <= 1
