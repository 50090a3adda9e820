"""From paths, or a PyTorch profile, to runs."""

from __future__ import annotations

import os
import tempfile
import warnings
import weakref
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from typing import Literal, Protocol, Union, runtime_checkable

from . import _executor, _native
from ._progress import ProgressLine
from ._run import Run


@runtime_checkable
class Profile(Protocol):
    """A `torch.profiler.profile` that has stopped."""

    def export_chrome_trace(self, path: str, /) -> object: ...


PathName = Union[str, "os.PathLike[str]"]
Source = Union[PathName, Iterable[PathName], Profile]
Progress = Union[bool, Callable[[int, int], object], None]
Grouping = Literal["together", "merge", "separate"]


class NoticeWarning(UserWarning):
    """Something in a file was skipped, repaired or guessed. The run's `notices` hold the same."""


# PyTorch exports a recording only once, so the file is kept for as long as the recording is.
_exported: weakref.WeakKeyDictionary[object, tempfile.TemporaryDirectory[str]] = weakref.WeakKeyDictionary()


def _export(profile: Profile) -> tempfile.TemporaryDirectory[str]:
    # On a schedule, one profile makes a new recording in each cycle.
    recording = getattr(profile, "profiler", profile)
    if recording is None:
        raise _native.Error("This profile has recorded nothing yet. Open it after its `with` block.")
    if recording not in _exported:
        folder = tempfile.TemporaryDirectory(prefix="tracedrop-")
        profile.export_chrome_trace(os.path.join(folder.name, "profile.json"))
        _exported[recording] = folder
    return _exported[recording]


def _paths_of(source: PathName | Iterable[PathName]) -> list[str]:
    paths = [source] if isinstance(source, (str, bytes, os.PathLike)) else source
    return [os.path.expanduser(os.fsdecode(path)) for path in paths]


def _read(source: Source, options: _executor.Options, executor: Executor | None, progress: Progress) -> list[Run]:
    scratch = None
    if isinstance(source, Profile):
        scratch = _export(source)
        # The file lies on this machine only.
        paths, executor = [os.path.join(scratch.name, "profile.json")], None
    else:
        paths = _paths_of(source)

    line = ProgressLine()
    is_shown = ProgressLine.is_watched() if progress is None else bool(progress)
    on_progress = progress if callable(progress) else line if is_shown else lambda _done, _total: None
    try:
        if executor is None:
            runs = _native.open(paths, _native.Options(*options), on_progress)
        else:
            runs = _executor.read(paths, options, executor, on_progress)
    finally:
        line.clear()
    return [Run(run, scratch) for run in runs]


def _warn_of_notices(runs: list[Run]) -> None:
    lines = []
    for run in runs:
        for notice in run.notices:
            others = f" and {notice['other_files']} more" if notice["other_files"] else ""
            lines.append(f"{notice['file']}{others}: {notice['message']}")
    for line in dict.fromkeys(lines):
        printable = "".join(letter if letter.isprintable() else "\N{REPLACEMENT CHARACTER}" for letter in line)
        warnings.warn(printable, NoticeWarning, stacklevel=3)


def _options(
    grouping: Grouping, clock_ghz: float | None, classes: Mapping[str, str] | None, peaks: Mapping[str, float] | None
) -> _executor.Options:
    rules = [f"{name}={pattern}" for name, pattern in (classes or {}).items()]
    rates = [f"{kind}={rate}" for kind, rate in (peaks or {}).items()]
    return _executor.Options(grouping, clock_ghz, rules, rates)


def open(
    source: Source,
    *,
    executor: Executor | None = None,
    merge: bool = False,
    classes: Mapping[str, str] | None = None,
    peaks: Mapping[str, float] | None = None,
    clock_ghz: float | None = None,
    progress: Progress = None,
) -> Run:
    """Reads the one run in a file, folder or archive, in a list of them, or in a `torch.profiler.profile`.

    Args:
        executor: Summarises each file where it runs, and merges the summaries there too. The run then has the tables of
            a summary, and no `launches` or `events`. Without one, threads of this process read the files.
        merge: Makes all the files one run, even those that do not belong together.
        classes: For each class of your own, a pattern that the names of its kernels hold.
        peaks: The GPU's peak rates, such as `{"bf16": 989, "memory": 3350}`, in TFLOP/s and GB/s.
        clock_ghz: The clock rate, for profiles that count cycles and do not hold it.
        progress: Whether to show progress, or a function to call with how much is done and the total. By default it is
            shown in a terminal or a notebook.

    Raises:
        tracedrop.Error: If nothing can be read, or the files hold several runs. Lesser faults are notices.
    """
    runs = _read(source, _options("merge" if merge else "together", clock_ghz, classes, peaks), executor, progress)
    if len(runs) > 1:
        names = "".join(f"\n  {run.name}" for run in runs)
        raise _native.Error(f"There are {len(runs)} runs. Use open_all, or add them up with merge=True:{names}")
    _warn_of_notices(runs)
    return runs[0]


def open_all(
    source: Source,
    *,
    executor: Executor | None = None,
    separate: bool = False,
    classes: Mapping[str, str] | None = None,
    peaks: Mapping[str, float] | None = None,
    clock_ghz: float | None = None,
    progress: Progress = None,
) -> list[Run]:
    """Like `open`, for files that may hold several runs. `separate` makes each file a run of its own."""
    options = _options("separate" if separate else "together", clock_ghz, classes, peaks)
    runs = _read(source, options, executor, progress)
    _warn_of_notices(runs)
    return runs
