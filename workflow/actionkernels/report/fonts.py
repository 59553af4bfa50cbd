"""Fonts for labels in any script."""

import io
from collections.abc import Iterable

import noto_cjk_sans_jp_regular
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

_CJK_FONT = str(noto_cjk_sans_jp_regular.FONT_PATH)


def fallback_families(texts: Iterable[str]) -> list[str]:
    """Register fonts for the characters that the current one lacks: those that we depend on, then any installed."""
    missing = _missing(texts, font_manager.findfont(font_manager.FontProperties()))
    if not missing:
        return []
    families = []
    for path in [font_manager.findfont("DejaVu Sans"), _CJK_FONT, *sorted(font_manager.findSystemFonts())]:
        try:
            font = FT2Font(path)
            if found := missing & font.get_charmap().keys():
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                missing -= found
        except RuntimeError:  # damaged, or made of bitmaps
            continue
        if not missing:
            break
    return families


def web_font(texts: Iterable[str]) -> bytes | None:
    """A WOFF file of the Chinese, Japanese and Korean characters in `texts`, for browsers that have no such font."""
    missing = _missing(texts, font_manager.findfont("DejaVu Sans"))
    if not (missing and missing & FT2Font(_CJK_FONT).get_charmap().keys()):
        return None
    from fontTools import subset  # slow to import, and seldom needed

    options = subset.Options(flavor="woff", layout_features=[])
    subsetter, buffer = subset.Subsetter(options), io.BytesIO()
    subsetter.populate(unicodes=missing)
    with subset.load_font(_CJK_FONT, options) as font:
        subsetter.subset(font)
        subset.save_font(font, buffer, options)
    return buffer.getvalue()


def _missing(texts: Iterable[str], font_path: str) -> set[int]:
    wanted = {ord(character) for character in set("".join(texts)) if character.isprintable()}
    return wanted - font_manager.get_font(font_path).get_charmap().keys()
