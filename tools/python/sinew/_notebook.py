"""What a notebook shows: a page inside a cell, and a bar of progress."""

import html
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

Progress = Callable[[float], object] | None
"""Called some times a second with the part of the work that is done, or NaN where no end is known."""

QUIET_SECONDS = 0.5


def is_active() -> bool:
    """A terminal's IPython has no kernel."""
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def framed(page: str) -> str:
    """The sandbox keeps the page apart from the notebook's own."""
    return (f'<iframe sandbox="allow-scripts allow-downloads" title="Replay" '
            f'style="width: 100%; height: 640px; border: 0" srcdoc="{html.escape(page)}"></iframe>')


@contextmanager
def progress_bar(given: Progress) -> Iterator[Progress]:
    """The user's own function; or else in a notebook a bar, which appears if the work lasts and goes with it."""
    if given or not is_active():
        yield given
        return
    started = time.monotonic()
    shown: Any = None

    def show(fraction: float) -> None:
        nonlocal shown
        if time.monotonic() - started < QUIET_SECONDS:
            return
        value = "" if math.isnan(fraction) else f' value="{fraction:.3f}"'
        bar = {"text/html": f"<progress{value}></progress>", "text/plain": ""}
        if shown:
            shown.update(bar, raw=True)
        else:
            shown = import_module("IPython.display").display(bar, raw=True, display_id=True)

    try:
        yield show
    finally:
        if shown:
            shown.update({"text/html": "", "text/plain": ""}, raw=True)
