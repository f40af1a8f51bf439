"""Chapters that need a download. One of their cells says so with a tag such as ``needs:cells``."""

from pathlib import Path

from conceptnb.data.downloads import cache
from conceptnb.tools.publish import notebook as nb
from conceptnb.tools.publish.exhibits import tagged

__all__ = ["unmet_need"]


def unmet_need(chapter: Path) -> str | None:
    """One line on how to get what ``chapter`` needs, unless all of it is in the cache."""
    for name in (name for cell in nb.read(chapter).cells for name in tagged(cell, "needs")):
        if not cache.entry(name):
            return (
                f"{chapter.stem} needs the {name} data. Run `conceptnb data download {name}`, "
                f"or `conceptnb data import {name} PATH` if you have a copy."
            )
    return None
