"""What changed between two runs."""

from __future__ import annotations

import json
from typing import Any, TypedDict

from . import _native, _notebook
from ._run import Finding, Run
from ._table import Table


class Change(TypedDict):
    before: float | None
    after: float | None
    change_pct: float | None


class Comparison:
    """What `tracedrop.compare` gives. It shows itself in a notebook."""

    def __init__(self, before: Run, after: Run, native: _native.Comparison) -> None:
        self.before = before
        self.after = after
        self._native = native
        overview = json.loads(native.overview())
        self.headline: str | None = overview["headline"]
        self.totals: dict[str, Change] = overview["totals"]
        self.findings: list[Finding] = overview["findings"]

    def table(self, name: str) -> Table:
        """The rows of both runs side by side, largest change first."""
        return Table(self._native.table(name))

    def is_over(self, percent: float, *, table: str | None = None) -> bool:
        """Whether the headline time, or a table's total, grew by more than this, as `diff --fail-over` judges it.

        Raises `tracedrop.Error` where the runs cannot be judged fairly, as when one lacks a rank.
        """
        growth = self._native.judged_pct(table)
        return growth is None or growth > percent

    def __str__(self) -> str:
        return "\n".join(f"* {finding['sentence']}" for finding in self.findings)

    def __repr__(self) -> str:
        return f"<tracedrop.Comparison of {self.before.name!r} and {self.after.name!r}>"

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        return _notebook.bundle(str(self), self.after._native, self.before._native)


def compare(before: Run, after: Run, *, per_step: bool = False, match_similar: bool = False) -> Comparison:
    """Compares two runs as `tracedrop diff` does.

    `per_step` divides sums by each run's number of steps. `match_similar` lines up names that differ only in template
    arguments or a generated suffix.
    """
    return Comparison(before, after, _native.Comparison(before._native, after._native, per_step, match_similar))
