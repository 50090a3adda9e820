"""Reads a profiler's output, and tells which kernels, phases, templates or instructions take the time.

run = tracedrop.open("traces/")
run.totals["kernel_ns"]
run.sql("select operator, sum(duration_ns) as total_ns from launches group by operator")
"""

from ._comparison import Change, Comparison, compare
from ._native import VERSION, Error
from ._opening import NoticeWarning, open, open_all
from ._run import Finding, Notice, Run
from ._table import Table
from ._trace_handler import TraceHandler

__version__ = VERSION

__all__ = [
    "Change",
    "Comparison",
    "Error",
    "Finding",
    "Notice",
    "NoticeWarning",
    "Run",
    "Table",
    "TraceHandler",
    "compare",
    "open",
    "open_all",
]
