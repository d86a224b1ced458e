"""Showing a long call's progress, in a terminal or a notebook."""

from __future__ import annotations

import shutil
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Union

from tqdm import tqdm

Progress = Union[bool, Callable[[float], object]]

# A quicker call shows no bar.
_DELAY_SECONDS = 0.3


@dataclass(frozen=True)
class Listener:
    """The native module calls this, always on the thread that called it."""

    advance: Callable[[float], object]

    def notify(self, text: str) -> None:
        warnings.warn(text, RuntimeWarning, stacklevel=3)


@contextmanager
def listening(progress: Progress, name: str) -> Iterator[Listener]:
    """A listener that calls `progress` or, if that is True and somebody may be watching, draws a bar."""
    # A notebook shows stderr as if it were an error.
    in_notebook = "ipykernel" in sys.modules
    if callable(progress):
        yield Listener(progress)
    elif not progress or not (in_notebook or (sys.stderr is not None and sys.stderr.isatty())):
        yield Listener(lambda done: None)
    else:
        layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed}, {remaining} left"
        stream = sys.stdout if in_notebook else sys.stderr
        # tqdm draws nothing on a terminal that gives its size as zero, as a container's may.
        cols, rows = (side or 80 for side in shutil.get_terminal_size())
        bar = tqdm(
            desc=name,
            total=1.0,
            file=stream,
            bar_format=layout,
            delay=_DELAY_SECONDS,
            miniters=0,
            ncols=cols,
            nrows=rows,
        )
        with bar:
            yield Listener(lambda done: bar.update(min(done, 1.0) - bar.n))
            bar.update(1.0 - bar.n)
