"""A line of progress, for a terminal or a notebook."""

from __future__ import annotations

import sys
import time

# Quick work shows nothing.
FIRST_SHOWN_AFTER_S = 0.5
SHOWN_EVERY_S = 0.2


class ProgressLine:
    def __init__(self) -> None:
        self._due = time.monotonic() + FIRST_SHOWN_AFTER_S
        self._width = 0

    @staticmethod
    def is_watched() -> bool:
        """Whether anyone looks at standard error, rather than a job's log taking it."""
        return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())

    def __call__(self, done: int, total: int) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + SHOWN_EVERY_S
        line = f"Reading… {done / total:.0%}"
        self._width = len(line)
        print(f"\r{line}", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._width:
            print(f"\r{' ' * self._width}\r", end="", file=sys.stderr, flush=True)
