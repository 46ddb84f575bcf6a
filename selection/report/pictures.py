"""Writing a matplotlib figure to a file. matplotlib is slow to import, so checking a path does without it."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from sentsift.corpus.io.write import check_writable
from sentsift.errors import InputError
from sentsift.files import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUFFIXES = (".png", ".svg", ".pdf")
CHINESE_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei", "WenQuanYi Zen Hei")
"""In order of preference. Those that are installed supply the characters that matplotlib's own font lacks."""


def check_picture(path: Path) -> None:
    """Refuse a path that a picture could not be written to."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"The format of {path} is not known. End its name in {', '.join(SUFFIXES)}.")
    check_writable(path)


def save_picture(figure: "Figure", path: Path) -> None:
    from matplotlib.font_manager import get_font_names
    from matplotlib.text import Text

    check_picture(path)
    installed = set(get_font_names())
    families = ["DejaVu Sans", *(font for font in CHINESE_FONTS if font in installed)]
    for text in figure.findobj(Text):
        text.set_fontfamily(families)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a name may be in a script that no font here has
        figure.savefig(file, format=path.suffix.removeprefix(".").lower())
