"""Reading a stored survey, and correcting it."""

from pathlib import Path

from crackkit.batch.inputs import Paths, find_inputs
from crackkit.errors import CrackkitError
from crackkit.io.read import INSPECTED_SUFFIXES
from crackkit.outputs.settings import LABEL_OUTPUTS, OutputSettings
from crackkit.outputs.sized import size_image
from crackkit.outputs.survey import image_results
from crackkit.store.folder import ResultFolder, opened_folder
from crackkit.store.run_file import is_survey
from crackkit.store.sources import relocate
from crackkit.structures.defects import Branch
from crackkit.structures.records import Decisions, ImageRecord
from crackkit.structures.results import Survey
from crackkit.workflows import labelme_merge
from crackkit.workflows.corrections import SurveyEditor
from crackkit.workflows.image_edit import ImageEdit


def open_survey(folder: str | Path, *, photos: Paths | None = None) -> "StoredSurvey":
    """Open a result folder of `inspect` or `measure`, from any release. It may be read-only.

    Args:
        folder: The result folder.
        photos: Where the photos are, if they have moved. Only measuring a crack needs its photo.

    Raises:
        CrackkitError: If it is no such folder, or a run is using it.

    Example:
        survey = crackkit.open_survey("results")
        image, crack = survey.widest()
        survey.reject(image.image, crack.defect_id)
        crackkit.report("results")
    """
    with opened_folder(Path(folder), may_be_read_only=True) as opened:
        prepare_survey(opened, photos)
        return StoredSurvey(opened.path, list(image_results(opened)))


def prepare_survey(folder: ResultFolder, photos: Paths | None) -> None:
    """Refuse a folder that outlines no defects, and note where its photos have moved to."""
    if not is_survey(folder.run):
        command = folder.run["command"]
        raise CrackkitError(f"{folder.path} is from `{command}`, which outlines no defects.")
    if photos is not None:
        folder.require_writable()
        relocate(folder.database, find_inputs(photos, INSPECTED_SUFFIXES))
        folder.database.commit()


class StoredSurvey(Survey, SurveyEditor):
    """A survey whose defects can be looked into and corrected, as `SurveyEditor` describes.

    Each correction shows in `images` at once.
    """

    def record(self, image: str) -> ImageRecord:
        """An image's scale, time and place, and its findings with their outlines and traces."""
        with self._editing(image) as edit:
            return edit.whole()

    def branches(self, image: str) -> list[Branch]:
        """The branches of an image's cracks, with their width profiles."""
        with self._editing(image) as edit:
            return size_image(edit.whole(), OutputSettings.of(edit.folder.run)).branches

    def import_labelme(self, labels: str | Path | None = None) -> labelme_merge.Imported:
        """Take over what was changed in LabelMe, as one correction for each photo.

        A shape that was moved or relabelled keeps its defect's id and note. What was left alone
        in LabelMe stays as the survey has it, with any corrections made since.

        Args:
            labels: The folder of LabelMe files. By default, the one that `--labels labelme` wrote.

        Returns:
            The images that changed, and the files that could not be used.
        """
        path = self.folder / LABEL_OUTPUTS["labelme"] if labels is None else Path(labels)
        imported = labelme_merge.Imported()
        with self._held() as folder:
            folder.require_writable()
            for name, file in labelme_merge.paired_files(folder, path, imported.errors):
                try:
                    edit = self._edit_of(folder, name)
                    versions, state = labelme_merge.changes(edit, file, imported.remarks)
                except CrackkitError as error:
                    imported.errors.append(str(error))
                    continue
                if versions:
                    self._store(edit, labelme_merge.ACTION, Decisions(versions), remembered=state)
                    imported.images.append(name)
        return imported

    def _measure_stored(self, edit: ImageEdit, correction_id: int) -> None:
        database, settings = edit.folder.database, OutputSettings.of(edit.folder.run)
        names = {correction.image for correction in database.corrections(correction_id - 1)}
        names.update(database.overlaps.changed_since(correction_id - 1))
        records = filter(None, map(database.record, names))
        results = {record.name: size_image(record, settings).result for record in records}
        self.images[:] = (results.get(old.image, old) for old in self.images)
