"""Users' text, made fit to print."""

import re
from functools import lru_cache

from matplotlib import font_manager

# Control characters and others that XML, and so SVG and Word, cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_USUAL_FONT = "DejaVu Sans"  # comes with matplotlib


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def label(text: str, longest: int = 80) -> str:
    """For matplotlib, which reads $…$ as a formula. Long names often differ at the end."""
    if len(text) > longest:
        text = f"{text[: longest // 2]}…{text[1 - longest // 2 :]}"
    return printable(text).replace("$", r"\$")


def fonts_for(text: str) -> list[str]:
    """The usual font, and an installed one for each script of `text` that it lacks."""
    others = {_font_with(letter) for letter in set(text) if not letter.isascii()}
    return [_USUAL_FONT, *sorted(others - {_USUAL_FONT})]


@lru_cache(maxsize=4096)
def _font_with(letter: str) -> str:
    fonts = sorted(font_manager.fontManager.ttflist, key=lambda f: (f.name != _USUAL_FONT, f.name))
    for font in fonts:
        usable = font.style == "normal" and not font.name.startswith("Last Resort")
        if usable and font_manager.get_font(font.fname).get_char_index(ord(letter)):
            return font.name
    return _USUAL_FONT
