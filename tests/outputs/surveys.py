"""Surveys with possible defects and area defects, whatever the model finds."""

from dataclasses import replace

import numpy as np

import crackkit
from crackkit.store.folder import opened_folder
from tests.builders import DARKNESS_MODEL, bar, photo_of, save


def inspected(folder, masks, **settings):
    for name, mask in masks.items():
        save(folder / "in" / name, photo_of(mask))
    return crackkit.inspect(folder / "in", folder / "out", model=DARKNESS_MODEL, **settings).folder


def restate(out, image, defect_id, **changes):
    """Store a finding as if the model had given it another status or category."""
    with opened_folder(out) as folder:
        record = folder.database.record(image, corrected=False)
        record.findings = [
            replace(f, **changes) if f.defect_id == defect_id else f for f in record.findings
        ]
        folder.database.update(record)
        folder.database.commit()


def mixed(folder, **settings):
    """At 0.5 mm a pixel: both.png has a crack of 50 by 3 mm and a possible one of 30 by 5 mm,
    doubt.png only a possible one, spall.png 20 by 10 mm of spalling, and sound.png nothing."""
    both = bar() | np.roll(bar(60, 10), 30, axis=0)
    masks = {
        "both.png": both,
        "doubt.png": bar(80, 20),
        "sound.png": bar(0),
        "spall.png": bar(40, 20),
    }
    options = crackkit.Options(bands=crackkit.load_bands("ltpp"), profiles=True)
    out = inspected(folder, masks, mm_per_px=0.5, options=options, **settings)
    restate(out, "both.png", 2, status="possible")
    restate(out, "doubt.png", 1, status="possible")
    restate(out, "spall.png", 1, category="spalling", trace=None, mask_value=128)
    return out
