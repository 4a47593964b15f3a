"""Where the shipped configs are."""

from pathlib import Path

from crackkit.errors import CrackkitError

_PACKAGE_DIR = Path(__file__).resolve().parents[1]
# setup.py copies them into a built package. In a clone they lie beside it.
_PACKAGED_CONFIGS_DIR = _PACKAGE_DIR / "model_zoo/configs"
CONFIGS_DIR = (
    _PACKAGED_CONFIGS_DIR if _PACKAGED_CONFIGS_DIR.is_dir() else _PACKAGE_DIR.parent / "configs"
)


def config_path(path: Path) -> Path:
    """The file `path`, or else the shipped config of that name. Raises `CrackkitError` if none."""
    if found := path if path.is_file() else shipped_config(path):
        return found
    raise missing_config(path)


def shipped_config(path: Path) -> Path | None:
    """The shipped file for a `path` such as `configs/cracknet/finetune.yaml`, if there is one."""
    shipped = CONFIGS_DIR.joinpath(*path.parts[1:])
    return shipped if path.parts[:1] == ("configs",) and shipped.is_file() else None


def missing_config(path: Path) -> CrackkitError:
    """The error for a config at `path` that is not there. It lists the shipped ones to try."""
    folder = CONFIGS_DIR / path.parent.name
    names = sorted(own.name for own in folder.iterdir()) if folder.is_dir() else []
    hint = (
        f"The shipped {folder.relative_to(CONFIGS_DIR.parent).as_posix()} has {', '.join(names)}."
        if names
        else "Check its path, or name a shipped one, such as configs/cracknet/finetune.yaml."
    )
    return CrackkitError(f"The config {path} is missing. {hint}")
