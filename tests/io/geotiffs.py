"""Small georeferenced files."""

import numpy as np
import rasterio
from rasterio.transform import Affine

# On UTM's central meridian, a metre of the grid is 1 / 0.9996 m of ground.
IN_UTM = {"crs": "EPSG:32633", "transform": Affine(0.0009996 * 2, 0, 5e5, 0, -0.0009996 * 2, 5.5e6)}


def geotiff(path, pixels, valid=None, **profile):
    bands = np.atleast_3d(pixels).transpose(2, 0, 1)
    count, height, width = bands.shape
    size = {"count": count, "height": height, "width": width, "dtype": bands.dtype}
    with rasterio.open(path, "w", driver="GTiff", **size | IN_UTM | profile) as dataset:
        dataset.write(bands)
        if valid is not None:
            dataset.write_mask(valid)
    return path
