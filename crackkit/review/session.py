"""One survey while it is being reviewed."""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

import numpy as np

from crackkit.batch.inputs import Paths
from crackkit.errors import CrackkitError
from crackkit.io.views import View
from crackkit.review.index import IndexedImage, SurveyIndex
from crackkit.review.pictures import Pictures, stand_in, tile_window
from crackkit.store.folder import ResultFolder, opened_folder
from crackkit.store.run_file import outputs_of, read_run
from crackkit.store.sources import source_of
from crackkit.structures.results import Totals
from crackkit.workflows.corrections import SurveyEditor
from crackkit.workflows.image_edit import ImageEdit
from crackkit.workflows.open_survey import prepare_survey
from crackkit.workflows.report import report

_ROAD_PICTURES = "top-views", "frames"  # which road.html shows


class ReviewSession(SurveyEditor):
    """The folder is held only for the length of a request, so other commands can use it too.

    Args:
        folder: A result folder of `inspect` or `measure`.
        photos: Where the photos are, if they have moved.

    Attributes:
        index: Is up to date within `held`.
        is_changed: Whether a correction was made here since the outputs were last written.
    """

    def __init__(self, folder: Path, photos: Paths | None = None) -> None:
        self.folder, self.index, self.is_changed = folder.absolute(), SurveyIndex(), False
        self._pictures, self._lock = Pictures(), threading.RLock()
        self._open: ResultFolder | None = None
        self._mosaics: dict[str, bool] = {}
        with opened_folder(folder, may_be_read_only=True) as opened:
            prepare_survey(opened, photos)
            self.index.update(opened)

    @contextmanager
    def held(self) -> Iterator[ResultFolder]:
        """One thread at a time. It may be entered again from within."""
        with self._lock:
            if self._open is not None:
                yield self._open
                return
            with opened_folder(self.folder, may_be_read_only=True) as folder:
                self.index.update(folder)
                self._open, known = folder, self.index.correction_id
                try:
                    yield folder
                except BaseException:
                    if self.index.correction_id != known:  # which may not have been committed
                        self.index.forget()
                    raise
                finally:
                    self._open = None

    def tile(self, key: str, factor: int, column: int, row: int) -> tuple[np.ndarray, bool] | None:
        """A tile's RGB, and whether it is final. None if the image has no such tile.

        The overlay stands in for a photo that is gone, and for an overview that is not ready.

        Args:
            key: The image's, from the index.
            factor: How many times it is reduced, as a power of two.
            column: The tile's, from 0.
            row: Likewise.
        """
        image = self.index.image(key)
        shape = image.result.height_px or 0, image.result.width_px or 0
        if (window := tile_window(shape, factor, column, row)) is None:
            return None
        if (photo := source_of(image.entry)) is not None:
            rgb = self._pictures.of(photo, self._is_mosaic(image)).reduced(window, factor)
            if rgb is not None:
                return rgb, True
        return stand_in(self._overlay(image), shape, window, factor), photo is None

    def output_file(self, inner_path: str) -> Path | None:
        """One of the folder's tables, pictures and pages. None for anything else, or elsewhere."""
        with suppress(ValueError, OSError):
            path = Path(os.path.realpath(self.folder / inner_path))
            top, *_ = path.relative_to(os.path.realpath(self.folder)).parts
            run = read_run(self.folder)
            if top in (*outputs_of(run), *_ROAD_PICTURES * ("road" in run)) and path.is_file():
                return path
        return None

    def write_outputs(self, pdf: Path | None = None) -> Totals | None:
        """Run `crackkit.report`. Requests wait until it is done."""
        with self._lock:
            totals = report(self.folder, pdf=pdf)
            self.is_changed = False
            return totals

    def close(self) -> None:
        """Close the photos."""
        self._pictures.close()

    def _is_mosaic(self, image: IndexedImage) -> bool:
        if image.key not in self._mosaics:
            with self.held() as folder:
                self._mosaics[image.key] = folder.database.facts(image.entry.name).is_mosaic
        return self._mosaics[image.key]

    def _overlay(self, image: IndexedImage) -> np.ndarray | None:
        with suppress(CrackkitError):
            if path := self.output_file(image.result.overlay or ""):
                return self._pictures.of(path, False).view().read(np.s_[:, :])
        return None

    def _held(self) -> AbstractContextManager[ResultFolder]:
        return self.held()

    def _opened_view(self, path: Path, is_mosaic: bool) -> AbstractContextManager[View]:
        return nullcontext(self._pictures.of(path, is_mosaic).view())

    def _measure_stored(self, edit: ImageEdit, correction_id: int) -> None:
        self.index.take_corrections(edit.folder)
        self.is_changed = True
