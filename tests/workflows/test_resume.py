import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import cloudpickle
import pytest

import crackkit
from crackkit import CrackkitError, Options
from crackkit.batch import executors
from crackkit.batch import runner as batch
from crackkit.batch.jobs import Job, Outcome
from crackkit.inference.segmenter import Model, Segmenter
from crackkit.scales import ScaleTable
from crackkit.store import files
from tests.builders import DARKNESS_MODEL, bar, darkness, photo_of, rows, save, spec


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and "sqlite" not in path.name)
    return {path.relative_to(folder): path.read_bytes() for path in paths}


@pytest.fixture
def photos(tmp_path):
    for k in range(8):
        save(tmp_path / f"in/{k}.png", photo_of(bar(40 + 10 * k)))
    return tmp_path / "in"


@pytest.fixture
def inspect(photos, tmp_path):
    """Returns how many photos the model was shown."""

    def run(source=photos, out=tmp_path / "out", **settings):
        shown = []
        segmenter = Segmenter(lambda rgb: shown.append(1) or darkness(rgb), spec(tile_px=256))
        crackkit.inspect(source, out, model=Model(segmenter, "counting", "0"), **settings)
        return len(shown)

    return run


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_an_interrupted_run_resumes(inspect, tmp_path, monkeypatch, fault, overwrite):
    written, write = [], files.write_bytes

    def failing(path, content):
        if len(written) == 7:  # halfway through the fourth photo
            raise fault
        written.append(write(path, content))

    with monkeypatch.context() as patch:
        patch.setattr(files, "write_bytes", failing)
        with pytest.raises((KeyboardInterrupt, CrackkitError), match=r"^$|No space.*resumes"):
            inspect(overwrite=overwrite)
    assert not json.loads((tmp_path / "out/run.json").read_text())["finished"]
    assert inspect(overwrite=overwrite) == 5
    inspect(out=tmp_path / "unbroken")
    assert contents(tmp_path / "out") == contents(tmp_path / "unbroken")


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_command_resumes(tmp_path, how):
    for k in range(60):
        save(tmp_path / f"in/{k}.png", bar(40 + k))
    command = [sys.executable, "-m", "crackkit", "measure", "in", "--out", "out"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and len(list(tmp_path.glob("out/overlays/*"))) < 5:
            time.sleep(0.005)
        process.send_signal(signal.SIGSTOP)
        with pytest.raises(CrackkitError, match="Another run is using"):
            crackkit.measure_masks(tmp_path / "in", tmp_path / "out", overwrite=True)
        process.send_signal(how)
        process.send_signal(signal.SIGCONT)
    for out in ("out", "unbroken"):
        crackkit.measure_masks(tmp_path / "in", tmp_path / out)
    assert contents(tmp_path / "out") == contents(tmp_path / "unbroken")


def test_only_what_is_new_failed_or_missing_is_done_again(inspect, photos, tmp_path):
    (photos / "8.png").write_bytes(b"")
    assert (inspect(), inspect()) == (8, 0)
    for name in ("8.png", "9.png"):
        save(photos / name, photo_of(bar()))
    (tmp_path / "out/masks/0.png.png").write_bytes(b"")  # as after a power cut
    assert inspect() == 3
    assert [row["status"] for row in rows(tmp_path / "out/images.csv")] == ["ok"] * 10
    assert inspect(shutil.copytree(photos, tmp_path / "copy", copy_function=shutil.copy)) == 0
    assert inspect(overwrite=True) == 10


def test_a_changed_photo_is_noticed_though_its_size_and_time_are_not(inspect, tmp_path):
    path = save(tmp_path / "bmp/a.bmp", photo_of(bar(50)))
    save(tmp_path / "bmp/b.bmp", photo_of(bar()))
    inspect(path.parent)
    before, results = path.stat(), contents(tmp_path / "out")
    os.utime(save(path, photo_of(bar(70))), ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(CrackkitError, match=r"a\.bmp, which has changed.*--overwrite"):
        inspect(path.parent)
    assert contents(tmp_path / "out") == results
    assert inspect(path.parent, overwrite=True) == 1
    assert rows(tmp_path / "out/defects.csv")[0]["area_px"] == "420"


def test_another_model_is_noticed(photos, tmp_path):
    crackkit.inspect(photos, tmp_path / "out", model=DARKNESS_MODEL)
    with pytest.raises(CrackkitError, match="differs in: model"):
        crackkit.inspect(photos, tmp_path / "out", model=replace(DARKNESS_MODEL, sha256="1"))


def test_the_settings_that_differ_are_named(inspect):
    inspect(options=Options(travel_deg=90, min_area_px=5))
    with pytest.raises(CrackkitError, match=r"settings \(min_area_px, travel_deg\).*run\.json"):
        inspect()


def test_a_scale_table_may_gain_rows_but_not_change_them(inspect, tmp_path):
    def with_table(text):
        (table := tmp_path / "scales.csv").write_text("image,mm_per_px\n" + text)
        return inspect(options=Options(scale=ScaleTable(table)))

    # Those without a row are inspected too, since they might overlap one that has a scale.
    assert (with_table("0.png,1"), with_table("0.png,1\n1.png,2")) == (8, 7)
    statuses = [row["status"] for row in rows(tmp_path / "out/images.csv")]
    assert statuses == ["ok"] * 2 + ["error"] * 6
    with pytest.raises(CrackkitError, match=r"0\.png, which has changed"):
        with_table("0.png,3\n1.png,2")


def test_a_folder_without_a_journal_is_left_whole(inspect, photos, tmp_path):
    """As version 0.1.0 first wrote them."""
    run = {"format_version": 1, "crackkit_version": "0.1.0", "command": "inspect", "finished": True}
    save((old := photos / "old") / "masks/a.png.png", bar())
    save(old / "overlays/a.png.jpg", bar())
    (old / "images.csv").write_bytes(b"image,status,error\r\na.png,ok,\r\n")
    (old / "run.json").write_text(json.dumps(run))
    before = contents(old)
    assert inspect() == 8
    assert crackkit.measure_masks(old / "masks", tmp_path / "again").defects[0].area_px == 600
    with pytest.raises(CrackkitError, match="--overwrite"):
        inspect(out=old)
    assert (contents(old), len(list(old.iterdir()))) == (before, 4)
    assert inspect(out=old, overwrite=True) == 8
    assert not (old / "masks/a.png.png").exists()


def test_a_name_too_long_for_its_results_is_an_error_row(inspect, photos, tmp_path):
    save(photos / f"{'x' * 250}.png", photo_of(bar()))
    inspect()
    assert "Rename it" in rows(tmp_path / "out/images.csv")[-1]["error"]


def process_of(parent_id, crash_on, job):
    """The parent is slow until a helper has shown itself."""
    sign = job.files[0].with_name("sign")
    if os.getpid() != parent_id:
        sign.touch()
        if crash_on:
            os._exit(1)
    elif not sign.exists():
        time.sleep(0.05)
    return Outcome(os.getpid() == parent_id)


@pytest.mark.parametrize("helper_crashes", [False, True])
def test_helper_processes_share_the_work(tmp_path, monkeypatch, helper_crashes):
    monkeypatch.setattr(executors, "core_count", lambda: 2)
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    work = partial(process_of, os.getpid(), helper_crashes)
    jobs = [Job(str(k), (Path(tmp_path, "none"),)) for k in range(600)]
    plan = batch.Batch(description={}, jobs=jobs, work=work, reload=lambda: work, outputs=[])
    results = batch.run_batch(plan, tmp_path, lambda folder: list(folder.database.results()))
    assert [entry.name for entry, _ in results] == [job.name for job in jobs]
    assert {is_here for _, is_here in results} == ({True} if helper_crashes else {True, False})
    assert (tmp_path / "sign").exists()


def test_a_helper_process_may_grow_by_a_networks_buffers():
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    held = []

    def work(job):
        held.append(b"1" * 400_000_000 * (job.name == "grow"))
        time.sleep(1.1 * (job.name == "grow"))  # loky looks once a second
        return Outcome(len(held))

    helper = executors.Process(lambda: work, work)
    jobs = [Job(name, ()) for name in ("first", "grow", "last")]
    counts = [helper.submit(job).result().result for job in jobs]
    helper.close()
    assert counts == [1, 2, 3]


def test_a_script_needs_no_main_guard(tmp_path):
    for k in range(100):
        save(tmp_path / f"in/{k}.png", bar())
    script = "import crackkit\nprint(len(crackkit.measure_masks('in', 'out').cracks))"
    (tmp_path / "script.py").write_text(script)
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True)
    assert (done.stdout, done.stderr) == (b"100\n", b"")
