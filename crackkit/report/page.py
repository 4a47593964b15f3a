"""report.html: one page that needs no network and no scripts."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2

from crackkit.files import replacing
from crackkit.report.overlay import largest
from crackkit.results import Survey


def write_report(survey: Survey, run: dict[str, Any]) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "figure": figure,
        "largest": largest,
        "as_url": lambda path: quote(os.fsencode(path)),
    }
    page = environment.get_template("report.html.jinja").stream(survey=survey, run=run)
    with replacing(survey.report) as scratch:
        page.dump(str(scratch), encoding="utf-8", errors="backslashreplace")


def figure(value: float | None) -> str:
    """About three significant digits, for reading. The tables keep six."""
    if value is None:
        return "\N{EN DASH}"
    return (
        f"{value:,.0f}"
        if value >= 100 or value == 0
        else f"{value:.{1 if value >= 10 else 2 if value >= 0.1 else 3}f}"
    )
