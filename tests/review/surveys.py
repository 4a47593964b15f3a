"""A small survey whose every size is known."""

import cv2
import numpy as np

import crackkit
from crackkit.store.folder import opened_folder
from tests.builders import DARKNESS_MODEL, save

SHAPE = 200, 300
CARD_MM, MARKS_MM = (85.6, 54.0), [(3, 2), (83, 2)]
ODD_NAME = "<img src=x onerror=alert(1)>#%?'裂.png"


def box(top, bottom, left=30, right=230):
    mask = np.zeros(SHAPE, bool)
    mask[top:bottom, left:right] = True
    return mask


def corners(top, bottom, left, right):
    """Of the polygon that covers `box` of the same arguments."""
    return (np.array([(left, top), (right, top), (right, bottom), (left, bottom)]) - 0.5).tolist()


def wall(dark, pale=None):
    """The model of the tests finds what is dark, and misses what is pale."""
    grey = np.where(dark, 40, 230).astype(np.uint8)
    if pale is not None:
        grey[pale] = 135
    return np.dstack([grey] * 3)


def inspect(folder, **settings):
    settings = {"mm_per_px": 0.5, "model": DARKNESS_MODEL} | settings
    return crackkit.inspect(folder / "in", folder / "out", **settings)


def inspected(folder, odd_name=ODD_NAME, **settings):
    """a.png has cracks 1 and 2, of 100 by 3 and by 5 mm, and a missed one of 100 by 3 mm at y 163.

    The other photo has crack 1, of 100 by 4 mm, and 2, a possible one of 50 by 6 mm.
    """
    save(folder / "in/a.png", wall(box(40, 46) | box(100, 110), box(160, 166)))
    save(folder / "in" / odd_name, wall(box(40, 48) | box(120, 132, 30, 130)))
    inspect(folder, **settings)
    with opened_folder(folder / "out") as opened:
        query = "UPDATE defects SET status = 'possible' WHERE image = ? AND defect_id = 2"
        opened.database.sql.execute(query, (odd_name,))
        opened.database.sql.execute("UPDATE images SET result_key = NULL")
        opened.database.commit()
    return folder / "out"


def sizes(survey, image="a.png"):
    """Each defect's id, length and width, in whole millimetres."""
    (result,) = (one for one in survey.images if one.image == image)
    return [(d.defect_id, round(d.length_mm), round(d.max_width_mm)) for d in result.defects]


def card_photo(to_px, seed=0):
    """A card with rounded corners and a ruler, which `to_px` takes from millimetres to a photo."""
    card = np.full((round(10 * CARD_MM[1]), round(10 * CARD_MM[0])), 225, np.uint8)
    card[:20, :20] = card[:20, -20:] = card[-20:, :20] = card[-20:, -20:] = 120
    for k in range(81):
        card[: 60 if k % 10 == 0 else 45 if k % 5 == 0 else 30, 29 + 10 * k : 31 + 10 * k] = 50
    card = cv2.GaussianBlur(np.pad(card, 20, constant_values=120), (0, 0), 1.2)
    to_mm = np.array([[0.1, 0, -1.95], [0, 0.1, -1.95], [0, 0, 1]])
    grey = cv2.warpPerspective(card, to_px @ to_mm, (800, 800), borderValue=120)
    grey = grey + np.random.default_rng(seed).normal(0, 4, grey.shape)
    return np.dstack([grey.clip(0, 255).astype(np.uint8)] * 3)
