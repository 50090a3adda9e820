"""One recording: its tables, totals and findings."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypedDict

from . import _native, _notebook
from ._table import Table


class Notice(TypedDict):
    """Something that was skipped, repaired or guessed."""

    code: str
    message: str
    count: int
    file: str
    other_files: int


class Finding(TypedDict):
    """A conclusion, with the numbers behind it."""

    rule: str
    sentence: str
    advice: str
    numbers: dict[str, float]
    at_stake_ns: int | None
    evidence: dict[str, Any]


class Run:
    """What `tracedrop.open` gives. It shows itself in a notebook, and prints as `tracedrop summary` does."""

    def __init__(self, native: _native.Run, scratch: object = None) -> None:
        self._native = native
        # A large run reads its files again on demand, so temporary ones must last as long as it does.
        self._scratch = scratch
        about = json.loads(native.about())
        self.name: str = about["name"]
        self.format: str = about["format"]
        self.ranks: list[int] = about["ranks"]
        self.notices: list[Notice] = about["notices"]
        self.tables: list[str] = native.tables()

    @cached_property
    def _overview(self) -> dict[str, Any]:
        overview: dict[str, Any] = self.summary(top=0)["runs"][0]
        return overview

    @property
    def totals(self) -> dict[str, int | float | None]:
        """The headline numbers by id, such as `kernel_ns` and `step_ns`."""
        return dict(self._overview["totals"])

    @property
    def findings(self) -> list[Finding]:
        return list(self._overview["findings"])

    def table(self, name: str, *, metrics: Sequence[str] = ()) -> Table:
        """A table by its name. `metrics` adds columns to `launches` or `kernels`; the table `metrics` lists them."""
        if metrics:
            known = {row["name"] for row in self.table("metrics")}
            for metric in metrics:
                if metric not in known:
                    raise _native.Error(f"This run has no metric `{metric}`. The table `metrics` lists them.")
        return Table(self._native.table(name, list(metrics)))

    def sql(self, query: str, *, baseline: Run | None = None) -> Table:
        """The result of one SELECT in SQLite's dialect. The tables of `baseline` are in the schema of that name."""
        return Table(self._native.sql(query, baseline._native if baseline else None))

    def filter(
        self,
        *,
        step: str | None = None,
        rank: int | None = None,
        device: int | None = None,
        range: tuple[float, float] | None = None,
        steady: bool = False,
    ) -> Run:
        """The same run, narrowed. `range` is in nanoseconds from its first event, and `steady` leaves out warm-up."""
        whole_range = None if range is None else (int(range[0]), int(range[1]))
        return Run(self._native.filtered(step, rank, device, whole_range, steady), self._scratch)

    def summary(self, *, top: int | None = None) -> dict[str, Any]:
        """The summary document. `top` keeps so many rows of each table, and one for the rest."""
        document: dict[str, Any] = json.loads(self._native.summary(top))
        return document

    def save(self, path: str | os.PathLike[str], *, top: int | None = None) -> None:
        """Writes the summary document, which the page, the command line and `tracedrop.open` all read."""
        Path(path).write_text(self._native.summary(top), encoding="utf-8")

    def __str__(self) -> str:
        return self._native.text().rstrip()

    def __repr__(self) -> str:
        return f"<tracedrop.Run {self.name!r}>"

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        return _notebook.bundle(str(self), self._native)
