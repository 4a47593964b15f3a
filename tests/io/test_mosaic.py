"""Mosaics as GIS programs save them, with the files beside them."""

import socketserver
import threading
from contextlib import suppress

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import tifffile
from pytest import approx
from rasterio.crs import CRS

import crackkit
from crackkit import CrackkitError
from crackkit.batch.inputs import find_inputs
from crackkit.io.mosaic import mosaic_pixels, opened_mosaic, sidecars
from crackkit.io.read import IMAGE_SUFFIXES, INSPECTED_SUFFIXES
from tests.builders import DARKNESS_MODEL, bar, photo_of, save
from tests.io.geotiffs import IN_UTM, geotiff

RGB = np.random.default_rng(0).integers(1, 256, (40, 60, 3), np.uint8)
UTM = CRS.from_user_input(IN_UTM["crs"])
CORNER = list(IN_UTM["transform"][:6])
WORLD = "0.0019992\r\n0\r\n0\r\n-0.0019992\r\n500000.0009996\r\n5499999.9990004\r\n"


def read(path):
    """Its pixels and where it has data, once its place is found to be `IN_UTM`."""
    assert mosaic_pixels(path)
    with opened_mosaic(path) as mosaic:
        assert mosaic.raster.crs.to_epsg() == 32633
        assert mosaic.raster.transform == approx(CORNER, abs=1e-7)
        return mosaic.read(np.s_[0 : mosaic.shape[0], 0 : mosaic.shape[1]])


def vrt(path, lefts_by_tile, width=60, band_attributes=""):
    """Tiles of 30 by 40 px in a row, as gdalbuildvrt lays them out."""
    size = 'yOff="0" xSize="30" ySize="40"'
    bands = "".join(
        f'<VRTRasterBand dataType="Byte" band="{band}" {band_attributes}>'
        + "".join(
            f'<SimpleSource><SourceFilename relativeToVRT="1">{tile}</SourceFilename>'
            f'<SourceBand>{band}</SourceBand><SrcRect xOff="0" {size}/>'
            f'<DstRect xOff="{left}" {size}/></SimpleSource>'
            for tile, left in lefts_by_tile.items()
        )
        + "</VRTRasterBand>"
        for band in (1, 2, 3)
    )
    corner = ", ".join(map(str, IN_UTM["transform"].to_gdal()))
    path.write_text(
        f'<VRTDataset rasterXSize="{width}" rasterYSize="40"><SRS>{UTM.to_wkt()}</SRS>'
        f"<GeoTransform>{corner}</GeoTransform>{bands}</VRTDataset>",
        encoding="utf-8",
    )
    return path


@pytest.mark.parametrize(
    ("name", "world", "encoding"),
    [
        ("a.tif", "a.tfw", "ascii"),
        ("a.JPG", "a.JGW", "utf-8-sig"),
        ("a.png", "a.wld", "utf-16"),
        ("a.jp2", "a.j2w", "ascii"),
        ("a.bmp", "a.bmpw", "ascii"),
    ],
)
def test_a_world_file_gives_the_scale(tmp_path, name, world, encoding):
    path = save(tmp_path / "in" / name, photo_of(bar()))
    path.with_name(world).write_bytes(WORLD.replace(".", ",", world == "a.wld").encode(encoding))
    assert mosaic_pixels(path) is None  # it has no unit yet
    path.with_name("a.prj").write_text(UTM.to_wkt(version="WKT1_ESRI"), encoding)
    assert read(path)[1] is None
    assert {other.name for other in sidecars(path)} == {world, "a.prj"}
    (crack,) = crackkit.inspect(path.parent, tmp_path / "out", model=DARKNESS_MODEL).defects
    assert crack.length_mm == approx(200, 0.001)


@pytest.mark.parametrize("encoding", ["shift_jis", "gbk", "utf-8", "utf-16"])
def test_a_coordinate_system_may_be_named_in_any_code_page(tmp_path, encoding):
    (tmp_path / "a.tfw").write_text(WORLD)
    (tmp_path / "a.prj").write_text(UTM.to_wkt().replace("UTM zone", "平面直角", 1), encoding)
    photo = save(tmp_path / "a.tif", photo_of(bar()))
    (crack,) = crackkit.inspect(photo, tmp_path / "out", model=DARKNESS_MODEL).defects
    assert crack.length_mm == approx(200, 0.001)


@pytest.mark.parametrize(("name", "text"), [("a.tfw", "1 0 0 -1 5"), ("a.prj", "Projection UTM")])
def test_a_broken_sidecar_is_named(tmp_path, name, text):
    (tmp_path / "a.tfw").write_text(WORLD)
    (tmp_path / "a.prj").write_text(UTM.to_wkt())
    (tmp_path / name).write_text(text)
    with pytest.raises(CrackkitError, match=f"{name}.*Export it again"):
        read(save(tmp_path / "a.tif", RGB))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.tif", {"driver": "GTiff", "bigtiff": "YES", "endianness": "BIG"}),
        ("a.tif", {"driver": "GTiff", "profile": "BASELINE"}),  # with an .aux.xml
        ("a.png", {"driver": "PNG"}),
        ("a.jp2", {"driver": "JP2OpenJPEG", "reversible": "YES", "quality": 100, "GMLJP2": "NO"}),
        ("a.jp2", {"driver": "JP2OpenJPEG", "reversible": "YES", "quality": 100, "GeoJP2": "NO"}),
        ("a.vrt", {"driver": "VRT"}),
    ],
)
def test_what_gdal_writes(tmp_path, name, options):
    rasterio.shutil.copy(geotiff(tmp_path / "source.tif", RGB), tmp_path / name, **options)
    if name == "a.jp2":
        (tmp_path / "a.jp2.aux.xml").unlink(missing_ok=True)
    assert np.array_equal(read(tmp_path / name)[0], RGB)


def test_infrared_hot_pixels_and_negatives(tmp_path):
    rgb, has_data = read(geotiff(tmp_path / "a.tif", np.dstack([RGB, RGB[..., 0]])))
    assert (np.array_equal(rgb, RGB), has_data) == (True, None)
    values = np.float32(RGB / 255)
    values[0, 0] = 50
    assert np.array_equal(read(geotiff(tmp_path / "b.tif", values))[0][1:], RGB[1:])
    for dtype in (np.uint8, np.uint16):
        negative = ~(RGB[..., 0] * dtype(np.iinfo(dtype).max // 255))
        path = geotiff(tmp_path / "c.tif", negative, photometric="MINISWHITE")
        assert np.array_equal(read(path)[0][..., 1], RGB[..., 0])


def test_a_mosaic_behind_its_thumbnail(tmp_path):
    with tifffile.TiffFile(geotiff(tmp_path / "a.tif", RGB)) as plain:
        tags = [tag.astuple() for tag in plain.pages[0].tags if tag.code > 33000]
    with tifffile.TiffWriter(tmp_path / "b.tif") as writer:
        writer.write(RGB[::8, ::8], subfiletype=1)
        writer.write(RGB, extratags=tags)
    assert np.array_equal(read(tmp_path / "b.tif")[0], RGB)


@pytest.mark.parametrize("beside", ["a.tif.msk", "a.tif.aux.xml"])
def test_no_data_from_a_file_beside_it(tmp_path, beside):
    valid = np.tile(np.arange(60) < 30, (40, 1))
    is_mask = beside.endswith("msk")
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False):
        path = geotiff(tmp_path / "a.tif", RGB * valid[..., None], valid if is_mask else None)
    if not is_mask:
        band = '<PAMRasterBand band="1"><NoDataValue>0.0E+00</NoDataValue></PAMRasterBand>'
        (tmp_path / beside).write_text(f"<PAMDataset>{band}</PAMDataset>")
    assert sidecars(path) == [tmp_path / beside]
    assert np.flatnonzero(read(path)[1][0]).tolist() == list(range(27))


def test_a_vrt_is_its_tiles_and_has_no_data_between_them(tmp_path):
    tiles = [geotiff(tmp_path / "é 1.tif", RGB[:, :30]), save(tmp_path / "t/2.png", RGB[:, 30:])]
    path = vrt(tmp_path / "a.vrt", {"é 1.tif": 0, "t\\2.png": 30}, width=80)
    rgb, has_data = read(path)
    assert np.array_equal(rgb[:, :57], RGB[:, :57])
    assert np.flatnonzero(has_data[0]).tolist() == list(range(57))
    assert sidecars(path) == tiles
    assert list(find_inputs(tmp_path, INSPECTED_SUFFIXES)) == ["a.vrt"]
    assert list(find_inputs(tmp_path, IMAGE_SUFFIXES)) == ["t/2.png", "é 1.tif"]
    tiles[1].unlink()
    with pytest.raises(CrackkitError, match=r"a\.vrt names t\\2.png, which is no file"):
        read(path)


def test_a_crack_through_two_tiles_is_one(tmp_path):
    photo = photo_of(bar(40)[20:60, 20:80])
    for left in (0, 30):
        save(tmp_path / f"{left}.tif", photo[:, left : left + 30])
    path = vrt(tmp_path / "a.vrt", {"0.tif": 0, "30.tif": 30})
    (crack,) = crackkit.inspect(path, tmp_path / "out", model=DARKNESS_MODEL).defects
    assert crack.length_mm == approx(80, 0.001)


def test_a_half_lost_jpeg_is_an_error_on_a_map_too(tmp_path):
    content = save(tile := tmp_path / "a.jpg", RGB[:, :30]).read_bytes()
    tile.write_bytes(content[:-300] + bytes(3000))
    (tmp_path / "a.jgw").write_text(WORLD)
    (tmp_path / "a.prj").write_text(UTM.to_wkt())
    for path in (tile, vrt(tmp_path / "a.vrt", {"a.jpg": 0})):
        survey = crackkit.inspect(path, tmp_path / "out", model=DARKNESS_MODEL, overwrite=True)
        assert "a.jpg cannot be read (it is damaged" in survey.images[0].error


def test_a_jpeg_on_a_map_may_lack_its_end_marker(tmp_path):
    content = save(tile := tmp_path / "a.jpg", photo_of(bar())).read_bytes()
    (tmp_path / "a.jgw").write_text(WORLD)
    (tmp_path / "a.prj").write_text(UTM.to_wkt())
    tile.write_bytes(content[:-2])
    (crack,) = crackkit.inspect(tile, tmp_path / "out", model=DARKNESS_MODEL).defects
    assert crack.length_mm == approx(200, 0.01)
    tile.write_bytes(content[:-40])
    survey = crackkit.inspect(tile, tmp_path / "cut", model=DARKNESS_MODEL)
    assert "a.jpg cannot be read (it is damaged" in survey.images[0].error


@pytest.fixture
def server(monkeypatch):
    """The address of a server on this machine, and the calls that it gets."""
    calls = []
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socketserver.TCPServer(("127.0.0.1", 0), lambda *call: calls.append(call)) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{running.server_address[1]}/a.tif", calls
        running.shutdown()


@pytest.mark.parametrize("through_vrt", [False, True])
@pytest.mark.parametrize("place", ["a.tif", "a.tif.msk", "a.tif.ovr", "a.tif.aux.xml", "tag"])
def test_no_file_makes_gdal_call_a_server(tmp_path, server, place, through_vrt):
    address, calls = server
    pixels = np.tile(RGB * np.uint16(257), (52, 1, 1))  # deep and tall, so it is read reduced too
    path = geotiff(tmp_path / "a.tif", pixels)
    if place == "tag":
        with rasterio.open(path, "r+") as dataset:
            dataset.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=f"/vsicurl/{address}")
    elif place.endswith("xml"):
        item = f'<MDI key="OVERVIEW_FILE">/vsicurl/{address}</MDI>'
        text = f'<PAMDataset><Metadata domain="OVERVIEWS">{item}</Metadata></PAMDataset>'
        (tmp_path / place).write_text(text)
    else:
        text = vrt(tmp_path / place, {f"/vsicurl/{address}": 0}).read_text()
        (tmp_path / place).write_text(text.replace('YSize="40"', 'YSize="1040"'))
    if through_vrt:
        text = (path := vrt(tmp_path / "a.vrt", {"a.tif": 0})).read_text()
        path.write_text(text.replace('ySize="40"/><DstRect', 'ySize="2080"/><DstRect'))
    with suppress(CrackkitError), opened_mosaic(path) as mosaic:
        mosaic.read(np.s_[0:40, 0:60])
    assert calls == []


def test_a_vrt_may_only_lay_out_local_tiles(tmp_path, server):
    (address, calls), path = server, tmp_path / "a.vrt"
    geotiff(tmp_path / "a.tif", RGB)
    for tile in (address, f"/vsicurl/{address}", f"WMS:{address}"):
        with pytest.raises(CrackkitError, match="no file on this machine"):
            read(vrt(path, {tile: 0}))
    with pytest.raises(CrackkitError, match="no plain mosaic: it has a VRTDerivedRasterBand"):
        read(vrt(path, {"a.tif": 0}, band_attributes='subClass="VRTDerivedRasterBand"'))
    # GDAL takes an attribute for an element.
    text = vrt(path, {"a.tif": 0}).read_text()
    path.write_text(text.replace("<SimpleSource", f'<SimpleSource SourceFilename="{address}"'))
    assert np.array_equal(read(path)[0][:, :27], RGB[:, :27])
    path.write_text(text.replace(UTM.to_wkt(), address))
    with pytest.raises(CrackkitError, match="no coordinate system"):
        read(path)
    assert calls == []
