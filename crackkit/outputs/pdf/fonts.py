"""Fonts for whatever letters a report's names hold. No letter is ever printed as a blank box."""

import hashlib
import re
import unicodedata
from functools import cache, cached_property
from itertools import chain, groupby
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
from reportlab import rl_config
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

from crackkit.errors import CrackkitError

REGULAR, BOLD = "Vera", "VeraBd"  # they come with ReportLab
FONT_FOLDERS = [*rl_config.TTFSearchPath, "/usr/local/share/fonts"]

_LIKELY_FILES = "dejavusans", "notosans-regular", "arial", "liberationsans-regular", "segoeui"
_UNSEEN = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]")
_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029]")


class Fonts:
    """Sets text in Vera, and what Vera lacks in the first font on this computer that has it."""

    def __init__(self) -> None:
        self._own = _own_letters()
        self._in_use: list[Path] = []
        self._font_of: dict[str, str | None] = {}

    def markup(self, text: str) -> str:
        """Text for a `Paragraph`, in which none of it is taken for markup.

        Raises:
            CrackkitError: If a letter cannot be printed rightly.
        """
        # File names may hold bytes that are not text in any encoding.
        text = unicodedata.normalize("NFC", text.encode(errors="backslashreplace").decode())
        text = _CONTROLS.sub(" ", _UNSEEN.sub("", text))
        parts = []
        for font, letters in groupby(text, lambda letter: self._font(letter, text)):
            part = escape("".join(letters)).replace("\n", "<br/>")
            parts.append(f'<font name="{font}">{part}</font>' if font else part)
        return "".join(parts)

    @cached_property
    def _files(self) -> list[Path]:
        """The likely ones first, then the plain faces, whose names are the shortest."""
        folders = (Path(folder).expanduser() for folder in FONT_FOLDERS)
        paths = {p for f in folders if f.is_absolute() for p in f.rglob("*.[tT][tT][fFcC]")}
        return sorted(paths, key=lambda p: (p.stem.lower() not in _LIKELY_FILES, len(p.stem), p))

    def _font(self, letter: str, text: str) -> str | None:
        if letter in self._own:
            return None
        if letter not in self._font_of:
            if _needs_shaping(letter):
                why = "its script runs from right to left or joins its letters"
                raise _unprintable(text, why, "Write it in another script")
            if (font := self._installed(letter)) is None:
                why = f"no font on this computer has the letter U+{ord(letter):04X}"
                remedy = "Install a TrueType font that has it, such as WenQuanYi for Chinese"
                raise _unprintable(text, why, remedy)
            self._font_of[letter] = font
        return self._font_of[letter]

    def _installed(self, letter: str) -> str | None:
        """Those in use come first, so that a word keeps to one font."""
        for path in chain(self._in_use, self._files):
            if ord(letter) in _codes_of(path):
                self._in_use += [path] * (path not in self._in_use)
                return _registered(path)
        return None


@cache
def _own_letters() -> frozenset[str]:
    fonts = [TTFont(name, f"{name}.ttf") for name in (REGULAR, BOLD)]
    for font in fonts:
        pdfmetrics.registerFont(font)
    codes = fonts[0].face.charToGlyph.keys() & fonts[1].face.charToGlyph.keys()
    return frozenset(chr(code) for code in codes if fonts[0].face.charToGlyph[code]) | {"\n"}


@cache
def _codes_of(path: Path) -> np.ndarray:
    """An array, since a computer may have a thousand fonts."""
    try:
        glyphs = TTFont("", str(path)).face.charToGlyph
    except Exception:  # ReportLab raises all kinds for a font that it cannot embed
        glyphs = {}
    return np.array([code for code, glyph in glyphs.items() if glyph], np.uint32)


@cache
def _registered(path: Path) -> str:
    name = hashlib.sha256(bytes(path)).hexdigest()
    pdfmetrics.registerFont(TTFont(name, str(path)))
    return name


def _needs_shaping(letter: str) -> bool:
    """As in Arabic, Hebrew and the scripts of India, which ReportLab would print garbled."""
    is_mark = unicodedata.category(letter).startswith("M") and not "\u0300" <= letter <= "\u036f"
    return is_mark or unicodedata.bidirectional(letter) in ("R", "AL")


def _unprintable(text: str, why: str, remedy: str) -> CrackkitError:
    return CrackkitError(
        f'The PDF was not written, since "{text[:200]}" cannot be printed in it: {why}. {remedy}, '
        "or open report.html and print that to a PDF. A browser prints any script."
    )
