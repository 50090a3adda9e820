"""A table of a run, or the result of a query."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from . import _native

ROWS_SHOWN = 20
ROWS_AT_A_TIME = 10_000


class Table:
    """An Arrow stream, which pandas, Polars, PyArrow and DuckDB take as it is. Iterating gives a dict for each row.

    Times are nanoseconds, and an unknown is None.
    """

    def __init__(self, native: _native.Table) -> None:
        self._native = native

    @property
    def columns(self) -> list[str]:
        return self._native.columns()

    def __len__(self) -> int:
        return len(self._native)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for start in range(0, len(self), ROWS_AT_A_TIME):
            yield from json.loads(self._native.json(start, ROWS_AT_A_TIME))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        # Arrow's protocol lets a producer pass over the requested schema. The consumer then casts.
        return self._native.stream()

    def __repr__(self) -> str:
        more = f"… {len(self):,} rows in all" if len(self) > ROWS_SHOWN else ""
        return (self._native.text(ROWS_SHOWN) + more).rstrip()
