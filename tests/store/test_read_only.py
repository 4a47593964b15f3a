import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

import crackkit
from crackkit import CrackkitError
from crackkit.store.folder import opened_folder
from tests.review.surveys import inspected, sizes


@contextmanager
def read_only_copy(folder):
    """Root may write anywhere, so it reads as nobody, who cannot enter pytest's folders."""
    is_root = os.geteuid() == 0
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(folder, Path(scratch, "out"))
        for path in (copy.parent, copy, *copy.rglob("*")):
            path.chmod(0o555)
        os.seteuid(65534 if is_root else os.geteuid())
        try:
            yield copy
        finally:
            os.seteuid(0 if is_root else os.geteuid())
            copy.parent.chmod(0o700)


def test_a_read_only_folder_opens_and_refuses_changes(tmp_path):
    crackkit.open_survey(folder := inspected(tmp_path)).reject("a.png", 1)
    report = crackkit.report  # imported while the source can be read
    with read_only_copy(folder) as copy:
        survey = crackkit.open_survey(copy)
        assert sizes(survey) == [(2, 100, 5)]
        assert [c.action for c in survey.corrections()] == ["reject"]
        for change in (lambda: survey.reject("a.png", 2), lambda: report(copy)):
            with pytest.raises(CrackkitError, match=r"read-only\. Copy the folder"):
                change()


def test_a_read_only_folder_shows_what_a_killed_program_left_in_the_log(tmp_path):
    crackkit.open_survey(folder := inspected(tmp_path))
    with opened_folder(folder) as opened:
        opened.database.sql.execute("UPDATE defects SET status = 'rejected' WHERE defect_id = 1")
        opened.database.commit()
        killed = shutil.copytree(folder, tmp_path / "killed")
    with read_only_copy(killed) as copy:
        assert sizes(crackkit.open_survey(copy)) == [(2, 100, 5)]
