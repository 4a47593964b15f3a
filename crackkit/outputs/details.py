"""What a report says of its job: the file details.toml in a result folder, and its logo."""

import datetime
import hashlib
import json
import re
import tomllib
from dataclasses import asdict, dataclass, fields, replace
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageOps

from crackkit.errors import CrackkitError
from crackkit.io.files import read_text, write_bytes
from crackkit.io.read import opened

DETAILS_FILE = "details.toml"

_LOGO_SIDE_PX = 800
_PREAMBLE = "# What the report says of this job. Edit it, and run `crackkit report` again.\n"
_EXAMPLE = 'Write each line like this, with straight quotes: title = "North abutment"'


@dataclass(frozen=True, kw_only=True)
class ReportDetails:
    """What heads a report. All of it is text, and what is empty is left out.

    Attributes:
        title: In place of "Crack report".
        structure: Such as a bridge's name or number.
        element: The part of it that was inspected.
        date: Of the inspection. It is printed as it is written.
        inspector: Who inspected it.
        notes: Any number of lines.
        logo: A picture's path from the result folder, such as `store_logo` returns.
    """

    title: str = ""
    structure: str = ""
    element: str = ""
    date: str = ""
    inspector: str = ""
    notes: str = ""
    logo: str = ""


def read_details(folder: str | Path) -> ReportDetails:
    """A result folder's details, which are empty if it has no details.toml.

    Raises:
        CrackkitError: If the file is not as docs/report.md shows.
    """
    path = Path(folder) / DETAILS_FILE
    return _parsed(path) if path.exists() else ReportDetails()


def write_details(folder: str | Path, details: ReportDetails) -> None:
    """Write a result folder's details.toml, in place of the one that it has."""
    lines = (f"{name} = {_quoted(text)}\n" for name, text in asdict(details).items())
    content = (_PREAMBLE + "".join(lines)).encode(errors="replace")
    write_bytes(Path(folder) / DETAILS_FILE, content, durable=True)


def load_details(path: str | Path) -> ReportDetails:
    """Read a details file from anywhere. Its logo's path is made absolute.

    Raises:
        CrackkitError: If the file is empty, or is not as docs/report.md shows.
    """
    if (details := _parsed(Path(path))) == ReportDetails():
        raise CrackkitError(f"{path} holds no details. {_EXAMPLE}")
    return replace(details, logo=details.logo and str(Path(path).absolute().parent / details.logo))


def store_logo(folder: str | Path, picture: Path | bytes) -> str:
    """Put a copy of a logo into a result folder, so that the folder can be moved.

    Args:
        folder: The result folder.
        picture: An image file, or its content.

    Returns:
        The value for `ReportDetails.logo`.

    Raises:
        CrackkitError: If it is no picture.
    """
    content = logo_png(picture)
    # Named by its content, so that it replaces no file. Hidden, so that it is taken for no photo.
    name = f".logo-{hashlib.sha256(content).hexdigest()[:8]}.png"
    write_bytes(Path(folder) / name, content)
    return name


def logo_png(picture: Path | bytes) -> bytes:
    """An image file, or its content, as a PNG that is small enough to go into a page."""
    try:
        with opened(picture if isinstance(picture, Path) else BytesIO(picture)) as image:
            logo = ImageOps.exif_transpose(image).convert("RGBA")
    except CrackkitError as error:
        which = f"The logo {picture}" if isinstance(picture, Path) else "The logo"
        raise CrackkitError(
            f"{which} is missing or is no picture. Give a PNG or JPEG file, or none."
        ) from error
    logo.thumbnail((_LOGO_SIDE_PX, _LOGO_SIDE_PX), Image.Resampling.LANCZOS)
    logo.save(content := BytesIO(), "PNG")
    return content.getvalue()


def _parsed(path: Path) -> ReportDetails:
    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise CrackkitError(
            f"{path} cannot be read: {error}. {_EXAMPLE}. In a path, write / for \\."
        ) from error
    names, texts = [field.name for field in fields(ReportDetails)], {}
    for key, value in table.items():
        if (name := key.strip().casefold()) not in names or name in texts:
            raise CrackkitError(f"{path} has `{key}`. Give each at most once: {', '.join(names)}.")
        # A number would lose its form: 1.10 would be printed as 1.1.
        if not isinstance(value, str | datetime.date):
            raise CrackkitError(f"{path} gives `{key}` without quotes. {_EXAMPLE}")
        texts[name] = str(value).strip()
    return ReportDetails(**texts)


def _quoted(text: str) -> str:
    """JSON's escapes are TOML's too. Several lines stay several, for the person who edits them."""
    lines = [json.dumps(line, ensure_ascii=False)[1:-1] for line in re.split(r"\r\n?|\n", text)]
    body = "\n".join(lines).replace("\x7f", r"\u007f")
    return f'"""\n{body}"""' if len(lines) > 1 else f'"{body}"'
