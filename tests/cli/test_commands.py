import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from pytest import approx

from crackkit.cli import main
from tests.builders import ROOT, bar, rows, save

# Run first in a fresh interpreter: any use of the network, or of these packages, ends it.
GUARD = """
import os, sys
for name in {blocked}:
    sys.modules[name] = None
def no_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto", "urllib.Request"):
        os._exit(99)
sys.addaudithook(no_network)
from crackkit.cli import main
sys.exit(main())
"""
TRAINING = ["torch", "detectron2", "timm", "nncf", "skimage"]


def guarded(blocked, *arguments, cwd):
    """Run with a new home folder, and without the signs of CI that silence telemetry anyway."""
    (home := cwd / "home").mkdir(exist_ok=True)
    command = [sys.executable, "-c", GUARD.format(blocked=blocked), *map(str, arguments)]
    environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert not list(home.glob("intel*")), "telemetry left a client id"
    return done


def test_a_built_wheel_inspects_offline_and_without_torch(tmp_path):
    unwanted = shutil.ignore_patterns(".*", "output", "datasets", "build", "*.egg-info")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=unwanted)
    build = [
        sys.executable,
        "-m",
        "build",
        "--wheel",
        "--no-isolation",
        "--outdir",
        tmp_path,
        source,
    ]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name.split("/")[0].split("-")[0] for name in wheel.namelist()} == {"crackkit"}
        assert "crackkit/weights/cracknet.safetensors" in wheel.namelist()
        assert "crackkit/model_zoo/configs/cracknet/finetune.yaml" in wheel.namelist()
        wheel.extractall(site := tmp_path / "site")  # the working folder comes first on the path
    assert guarded(TRAINING, "samples", "--out", "in", cwd=site).returncode == 0
    done = guarded(
        TRAINING, "inspect", "in", "--out", "out", "--mm-per-px", 1, "--bands", "ltpp", cwd=site
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "5 examined, 4 with defects, 0 failed" in done.stdout


def test_training_and_export_stay_offline(quick, tmp_path):
    config = ["--config-file", ROOT / "configs/cracknet/finetune.yaml"]
    assert (
        guarded(
            [], "train", *config, *quick, "SOLVER.MAX_ITER", 3, "OUTPUT_DIR", "run", cwd=tmp_path
        ).returncode
        == 0
    )
    done = guarded(
        [],
        "export",
        *config,
        "--weights",
        "run/model_final.pth",
        "--out",
        "m.onnx",
        *quick,
        cwd=tmp_path,
    )
    assert done.returncode == 0


def test_help_imports_nothing_heavy(tmp_path):
    done = guarded(
        [*TRAINING, "numpy", "cv2", "openvino", "PIL"], "inspect", "--help", cwd=tmp_path
    )
    assert "--mm-per-px" in done.stdout


@pytest.mark.parametrize("command", [["train"], ["export", "--weights", "w", "--out", "m.onnx"]])
def test_without_detectron2_the_remedy_is_given(tmp_path, command):
    done = guarded(TRAINING, *command, "--config-file", "c.yaml", cwd=tmp_path)
    assert done.returncode == 2
    assert "make train-env" in done.stderr


def test_the_measure_script(tmp_path):
    save(tmp_path / "a.png", bar())
    command = [
        ROOT / "tools/measure.py",
        "a.png",
        "--out",
        "out",
        "--scale-points",
        "0",
        "0",
        "30",
        "40",
        "10",
    ]
    subprocess.run([sys.executable, *command], cwd=tmp_path, check=True)
    assert float(rows(tmp_path / "out/defects.csv")[0]["length_mm"]) == approx(20, 0.003)


def test_exit_statuses(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "in/a.png", bar())
    assert main(["measure", "in", "--out", "one"]) == 0
    (tmp_path / "in/b.png").write_text("no image")
    assert main(["measure", "in", "--out", "two"]) == 1
    assert main(["measure", "nowhere", "--out", "three"]) == 2
    assert main(["measure", "in", "--out", "in/a.png"]) == 2
    assert main(["measure", "in", "--out", "three", "--target", "100"]) == 2
    errors = capsys.readouterr().err
    assert all(
        cause in errors for cause in ("b.png is empty or", "nowhere does not exist", "--photos")
    )


def test_no_command_gives_the_help(capsys):
    assert main([]) == 2
    assert "Find and measure the cracks in photos." in capsys.readouterr().err


def test_a_closed_pipe_ends_it_quietly(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = ["measure", save(tmp_path / "a.png", bar()), "--out", tmp_path / "out"]
    command = [sys.executable, "-u", "-m", "crackkit", *arguments]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
