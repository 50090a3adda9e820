"""Reading files where an executor runs: one task for each file, then a tree of merges.

An executor hands every result to its caller, so the summaries pass through this process. They wait on its disk, and only
those of the merges in flight are in its memory.
"""

from __future__ import annotations

import os
import queue
import tempfile
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import closing
from typing import IO, Any, NamedTuple, TypeVar

from . import _native

SUMMARIES_IN_A_MERGE = 16
MAX_MERGES_IN_FLIGHT = 16
# A read's arguments are small, and a cluster may have a worker for each rank.
MAX_READS_IN_FLIGHT = 4096

Result = TypeVar("Result")
Read = tuple[bytes, list[tuple[int, bytes]]]


class Options(NamedTuple):
    """The arguments of `_native.Options`, in a form that can be sent to a worker."""

    grouping: str
    clock_ghz: float | None
    classes: list[str]
    peaks: list[str]


def _check_version(version: str) -> None:
    if version != _native.VERSION:
        raise _native.Error(f"A worker has tracedrop {_native.VERSION}, not {version}. Install the same everywhere.")


def _compress(tables: bytes) -> bytes:
    return zlib.compress(tables, 1)


def _compress_read(read: Read) -> Read:
    outcome, parts = read
    return outcome, [(part, _compress(tables)) for part, tables in parts]


def plan_files(version: str, paths: list[str], options: Options) -> tuple[bytes, list[tuple[str, bytes]], list[Read]]:
    _check_version(version)
    planned, tasks, done = _native.plan(paths, _native.Options(*options))
    return planned, tasks, [_compress_read(read) for read in done]


def summarise_file(version: str, task: bytes) -> Read:
    _check_version(version)
    return _compress_read(_native.read(task))


def merge_summaries(version: str, summaries: list[bytes]) -> bytes:
    _check_version(version)
    return _compress(_native.merge([zlib.decompress(summary) for summary in summaries]))


def _as_completed(
    executor: Executor, function: Callable[..., Result], arguments: Iterable[Any], max_in_flight: int
) -> Generator[tuple[int, Future[Result]], None, None]:
    """Gives each finished call with the position of its argument. Closing it cancels those that are left."""
    in_flight: dict[Future[Result], int] = {}
    finished: queue.SimpleQueue[Future[Result]] = queue.SimpleQueue()

    def take_finished() -> tuple[int, Future[Result]]:
        future = finished.get()
        return in_flight.pop(future), future

    try:
        for position, argument in enumerate(arguments):
            future = executor.submit(function, _native.VERSION, argument)
            in_flight[future] = position
            future.add_done_callback(finished.put)
            while len(in_flight) >= max_in_flight or not finished.empty():
                yield take_finished()
        while in_flight:
            yield take_finished()
    finally:
        for future in in_flight:
            future.cancel()


class Stored(NamedTuple):
    offset: int
    size: int


class Spool:
    """Summaries that wait for their merge, in one temporary file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def put(self, summary: bytes) -> Stored:
        offset = self._file.seek(0, os.SEEK_END)
        return Stored(offset, self._file.write(summary))

    def get(self, stored: Stored) -> bytes:
        self._file.seek(stored.offset)
        return self._file.read(stored.size)


def _summarise_all(
    tasks: list[tuple[str, bytes]], job: _native.Job, executor: Executor, progress: Callable[[int, int], object]
) -> Iterator[Read]:
    with closing(_as_completed(executor, summarise_file, (task for _, task in tasks), MAX_READS_IN_FLIGHT)) as results:
        for done, (position, future) in enumerate(results, 1):
            error = future.exception()
            if isinstance(error, (BrokenExecutor, CancelledError, _native.Error)):
                raise error
            if error is None:
                yield future.result()
            else:
                # The executor has given up on this file, as Dask does on one that has ended several workers.
                path = tasks[position][0]
                job.add_failure(path, f"Its worker failed ({error!r}). Try again, or give the workers more memory.")
            progress(done, len(tasks))


def _merge_level(runs: list[list[Stored]], spool: Spool, executor: Executor) -> list[list[Stored]]:
    """Merges neighbours, so that the order in which the workers finish does not show in the result."""
    batches: list[tuple[int, list[Stored]]] = []
    for run, summaries in enumerate(runs):
        for start in range(0, len(summaries), SUMMARIES_IN_A_MERGE):
            batches.append((run, summaries[start : start + SUMMARIES_IN_A_MERGE]))

    merged = [batch[0] for _, batch in batches]
    unmerged = [position for position, (_, batch) in enumerate(batches) if len(batch) > 1]
    arguments = ([spool.get(summary) for summary in batches[position][1]] for position in unmerged)
    with closing(_as_completed(executor, merge_summaries, arguments, MAX_MERGES_IN_FLIGHT)) as results:
        for position, future in results:
            merged[unmerged[position]] = spool.put(future.result())

    next_level: list[list[Stored]] = [[] for _ in runs]
    for (run, _), summary in zip(batches, merged):
        next_level[run].append(summary)
    return next_level


def read(
    paths: list[str], options: Options, executor: Executor, progress: Callable[[int, int], object]
) -> list[_native.Run]:
    native_options = _native.Options(*options)
    # Dask's client is no executor itself, though it looks like one.
    if hasattr(executor, "get_executor"):
        executor = executor.get_executor()
    # A worker has another working directory.
    paths = [os.path.abspath(path) for path in paths]
    planned, tasks, done = executor.submit(plan_files, _native.VERSION, paths, options).result()
    job = _native.Job(planned)

    with tempfile.TemporaryFile(prefix="tracedrop-") as file:
        spool = Spool(file)
        by_part: dict[int, Stored] = {}
        for reads in (done, _summarise_all(tasks, job, executor, progress)):
            for outcome, parts in reads:
                job.add(outcome)
                by_part.update((part, spool.put(summary)) for part, summary in parts)

        runs = [[by_part[part] for part in parts] for parts in job.group(native_options)]
        while any(len(summaries) > 1 for summaries in runs):
            runs = _merge_level(runs, spool, executor)
        return job.finish([zlib.decompress(spool.get(summary)) for [summary] in runs])
