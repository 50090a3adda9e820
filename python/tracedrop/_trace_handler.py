"""A handler for the `on_trace_ready` of PyTorch's profiler."""

from __future__ import annotations

import os
import socket
import sys
import time
import warnings
from pathlib import Path

from . import _native, _opening
from ._run import Run


class TraceHandler:
    """Reads each recording as the profiler finishes it, and prints its summary on rank 0.

    with torch.profiler.profile(schedule=..., on_trace_ready=tracedrop.TraceHandler("traces")):

    With a folder, each cycle gets a folder in it with a file for each rank, which `tracedrop.open` reads as one run.
    `summaries_only` writes small summaries there in place of the traces. `run` is the latest recording of this process.
    """

    def __init__(
        self, folder: str | os.PathLike[str] | None = None, *, summaries_only: bool = False, quiet: bool = False
    ) -> None:
        self.run: Run | None = None
        self._folder = None if folder is None else Path(folder).expanduser()
        self._summaries_only = summaries_only
        self._quiet = quiet
        self._cycles = 0

    def __call__(self, profile: _opening.Profile) -> None:
        self._cycles += 1
        # A recording that cannot be read or saved must not end the training.
        try:
            self.run = self._read(profile)
        except (_native.Error, OSError) as error:
            self.run = None
            warnings.warn(str(error), _opening.NoticeWarning, stacklevel=2)
            return
        if not self._quiet and self.run.ranks in ([], [0]):
            print(self.run, file=sys.stderr)

    def _read(self, profile: _opening.Profile) -> Run:
        if self._folder is None:
            return _opening.open(profile, progress=False)
        cycle = self._folder / f"cycle-{self._cycles}"
        cycle.mkdir(parents=True, exist_ok=True)
        # The process and the time keep it from writing over the file of another rank, job or handler.
        name = f"{socket.gethostname()}-{os.getpid()}-{time.time_ns()}"
        if self._summaries_only:
            run = _opening.open(profile, progress=False)
            run.save(cycle / f"{name}.summary.json")
            return run
        trace = cycle / f"{name}.pt.trace.json"
        profile.export_chrome_trace(str(trace))
        return _opening.open(trace, progress=False)
