"""Pages that need no network. Each command's template extends base.html.jinja."""

import os
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2

from crackkit.io.files import replacing
from crackkit.outputs.failures import plain_failure


def write_page(path: Path, template: Path, **context: Any) -> None:
    """The page is streamed, so a generator in `context` need never be held whole."""
    page = _environment(template.parent).get_template(template.name).stream(**context)
    with replacing(path) as scratch:
        page.dump(str(scratch), encoding="utf-8", errors="backslashreplace")


def prepare(template: Path) -> None:
    """Compile a template ahead of its use, while something else is being waited for."""
    for name in (template.name, "base.html.jinja"):
        _environment(template.parent).get_template(name)


@cache
def _environment(folder: Path) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([folder, Path(__file__).parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": figure, "as_url": as_url}
    environment.globals["plain_failure"] = plain_failure
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def as_url(path: str) -> str:
    """A path inside the result folder as a relative link."""
    return quote(os.fsencode(path))


def figure(value: float | None) -> str:
    """About three significant digits, for reading. The tables keep six."""
    if value is None:
        return "\N{EN DASH}"
    return (
        f"{value:,.0f}"
        if value >= 100 or value == 0
        else f"{value:.{1 if value >= 10 else 2 if value >= 0.1 else 3}f}"
    )
