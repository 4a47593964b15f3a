"""A TIFF gives the same picture however it is stored."""

from io import BytesIO

import cv2
import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image

from crackkit import CrackkitError
from crackkit.io.exif import read_camera_tags, read_time_and_position
from crackkit.io.previews import read_preview
from crackkit.io.read import opened, read_header_shape, read_mask_values, read_photo
from tests.builders import bar, save

RGB = np.random.default_rng(0).integers(0, 256, (48, 70, 3), np.uint8)
GREY = RGB[..., :1]
ALPHA = {"extrasamples": ["unassalpha"]}


def tiff(path, values, photometric=None, **options):
    bands = np.atleast_3d(values)
    photometric = photometric or ("rgb" if bands.shape[2] > 2 else "minisblack")
    if bands.shape[2] == 1:
        values = bands[..., 0]
    elif options.setdefault("planarconfig", "contig") == "separate":
        values = np.moveaxis(values, 2, 0)
    tifffile.imwrite(path, values, photometric=photometric, metadata=None, **options)
    return path


def error(path, wanted=RGB):
    return abs(read_photo(path) - wanted.astype(int)).max()


WHOLE = [("u1", 255), ("i2", 4095), ("u4", 65535), *(("u2", 2**k - 1) for k in range(8, 17, 2))]
FLOATS = [("f2", 1), ("f4", 1), ("f4", 255), ("f4", 4), ("f8", 65535)]


@pytest.mark.parametrize(("dtype", "white"), WHOLE + FLOATS)
@pytest.mark.parametrize(
    "layout",
    [
        {"planarconfig": "separate"},
        {"bigtiff": True, "byteorder": ">"},
        {"tile": (16, 32), "compression": "zstd"},
        {"rowsperstrip": 5, "compression": "lzw", "byteorder": ">"},
    ],
    ids=["planar", "big-endian BigTIFF", "tiles", "strips"],
)
def test_any_depth_in_any_layout(tmp_path, dtype, white, layout):
    values = RGB * (white / 255)
    path = tiff(
        tmp_path / "a.tif", (values if "f" in dtype else values.round()).astype(dtype), **layout
    )
    assert error(path) == 0
    assert read_header_shape(path) == read_preview(path)[0] == (48, 70)
    assert read_time_and_position(path) == (None, None)


@pytest.mark.parametrize(
    ("dtype", "white", "stray", "shown"),
    [
        ("f4", 1, 1.02, 255),
        ("f4", 1, 3e38, 255),
        ("f4", 1, -9999, 0),
        ("f4", 1, np.nan, 128),
        ("f8", 1, np.inf, 255),
        ("u2", 4095, 65535, 255),
        ("i2", 4095, -4000, 0),
    ],
)
def test_a_stray_value_changes_no_other(tmp_path, dtype, white, stray, shown):
    values, wanted = (GREY * (white / 255)).astype(dtype), GREY.copy()
    values[3, 4], wanted[3, 4] = stray, shown
    assert error(tiff(tmp_path / "a.tif", values), wanted) == 0


def test_other_kinds_of_colour(tmp_path):
    path = tmp_path / "a.tif"
    assert error(tiff(path, ~GREY, "miniswhite"), GREY) == 0
    assert error(tiff(path, ~(GREY * np.uint16(257)), "miniswhite"), GREY) == 0
    assert error(tiff(path, GREY[..., 0] > 99), 255 * (GREY > 99)) == 0
    assert error(tiff(path, RGB, "minisblack")) == 0  # as GDAL tags deep colour
    inks = np.dstack([~RGB, 0 * GREY]) * np.uint16(257)
    assert error(tiff(path, inks, "separated")) == 0
    smooth = cv2.resize(RGB[:2, :2], (64, 48))
    assert error(tiff(path, smooth, compression="jpeg"), smooth) < 16
    for mode in ("YCbCr", "LAB"):
        (image := Image.fromarray(smooth).convert(mode)).save(path)
        assert error(path, np.asarray(image.convert("RGB"))) == 0


def test_infrared_is_no_alpha_but_alpha_is(tmp_path):
    path, shown = tmp_path / "a.tif", np.full_like(GREY, 255)
    shown[:, 20:] = 0
    assert error(tiff(path, np.dstack([RGB, GREY]), **ALPHA)) == 0
    extras = {"extrasamples": ["unspecified", "unassalpha"]}
    assert (
        error(tiff(path, np.dstack([RGB, GREY, shown]), **extras), np.where(shown, RGB, 128)) == 0
    )
    shown[:, 20] = 128
    faded = np.dstack([shown // 2] * 3 + [shown])
    assert error(tiff(path, faded, extrasamples=["assocalpha"]), np.array(128)) <= 1


@pytest.mark.parametrize("thumbnail", [{"subfiletype": 1}, {}, {"subfiletype": 1, "subifds": 1}])
def test_the_picture_is_read_and_not_its_thumbnail(tmp_path, thumbnail):
    with tifffile.TiffWriter(path := tmp_path / "a.tif") as writer:
        writer.write(RGB[::8, ::8], extratags=[(274, "H", 1, 6)], **thumbnail)
        writer.write(RGB)
        writer.write(RGB[::2, ::2])
    assert error(path, np.rot90(RGB, -1)) == 0
    assert read_header_shape(path) == (70, 48)


def test_what_is_not_one_picture_is_refused(tmp_path):
    tifffile.imwrite(pages := tmp_path / "pages.tif", np.stack([RGB, RGB]))
    causes = {
        pages: "holds several pictures",
        tiff(tmp_path / "mosaic.tif", RGB, "linear_raw"): "raw data",
        tiff(tmp_path / "a.NEF", RGB): "camera raw file. Export it",
        tiff(tmp_path / "bands.tif", np.dstack([GREY] * 17), "minisblack"): "over 16 bands",
    }
    for path, cause in causes.items():
        with pytest.raises(CrackkitError, match=f"{path.name}.*{cause}"):
            read_photo(path)


def test_the_cameras_tags_are_read(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.FocalLength: 35}
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (1, 30, 0), 3: "E", 4: (2, 0, 0)}
    path = save(tmp_path / "a.tif", RGB, exif=exif.tobytes())
    assert read_camera_tags(path)[ExifTags.Base.FocalLength] == 35
    assert read_time_and_position(path) == (None, (1.5, 2))
    with opened(path) as image:
        assert np.array_equal(image.convert("RGB"), RGB)


def test_masks_keep_their_values(tmp_path):
    path, mask = tmp_path / "a.tif", bar(length=3, width=1)
    for values in (mask * np.uint16(300), mask * np.float32(0.7), mask * np.int32(-2)):
        assert np.array_equal(read_mask_values(tiff(path, values, byteorder=">")), values)
    colour = mask[..., None] * np.uint8([153, 0, 0])
    assert np.array_equal(read_mask_values(tiff(path, colour * np.uint16(257))), colour)
    soft = cv2.blur(mask * np.uint8(255), (3, 3))
    soft[0, 0] = 255
    assert np.array_equal(
        read_mask_values(tiff(path, np.dstack([0 * colour, soft]), **ALPHA)), soft
    )


def test_missing_strips_are_not_black(tmp_path):
    with tifffile.TiffFile(tiff(tmp_path / "a.tif", RGB, compression="zlib"), mode="r+") as file:
        file.pages[0].tags["ImageLength"].overwrite(100)
    with pytest.raises(CrackkitError, match="part of the picture is missing"):
        read_photo(tmp_path / "a.tif")


def test_directories_in_a_ring(tmp_path):
    content = bytearray(tiff(path := tmp_path / "a.tif", RGB).read_bytes())
    link = 10 + 12 * content[8]
    content[link : link + 4] = content[4:8]
    path.write_bytes(content)
    assert error(path) == 0


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
def test_a_damaged_directory_is_an_error_or_does_no_harm(tmp_path):
    content = np.fromfile(tiff(tmp_path / "a.tif", RGB, compression="zlib"), np.uint8)
    rng, refused = np.random.default_rng(0), 0
    for _ in range(150):
        damaged = content.copy()
        damaged[rng.integers(4, 200)] ^= 1 << rng.integers(4)
        try:
            assert read_mask_values(BytesIO(damaged.tobytes())).ndim in (2, 3)
        except CrackkitError:
            refused += 1
    assert refused > 20
