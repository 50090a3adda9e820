"""Reading through an executor gives what reading the files together does."""

import json
import shutil
import subprocess
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest
from distributed import Client

import tracedrop
from traces import write_job

FIXTURES = Path(__file__).parents[2] / "tests/fixtures"
PERCENTILES = ("median_ns", "p95_ns")


def assert_equal_runs(merged, together):
    [ours], [theirs] = merged.summary()["runs"], together.summary()["runs"]
    assert ours["tables"].keys() == theirs["tables"].keys()
    for key in ("name", "format", "ranks", "world_size", "notices", "findings"):
        assert ours[key] == theirs[key], key
    assert ours["totals"] == pytest.approx(theirs["totals"])
    for name in theirs["tables"]:
        rows, exact_rows = list(merged.table(name)), list(together.table(name))
        assert len(rows) == len(exact_rows), name
        for row, exact in zip(rows, exact_rows):
            is_estimated = row.pop("percentiles_estimated", False)
            assert row.keys() == exact.keys(), name
            for column, value in exact.items():
                if is_estimated and column in PERCENTILES:
                    value = pytest.approx(value, rel=0.01)
                elif isinstance(value, float):
                    # Fractions are added up in another order.
                    value = pytest.approx(value, rel=1e-9)
                assert row[column] == value, (name, column)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler and two workers, each a process of its own on loopback."""
    folder = tmp_path_factory.mktemp("dask")
    shared = ["--host", "127.0.0.1", "--scheduler-file", str(folder / "scheduler.json"), "--no-dashboard"]
    shared += ["--dashboard-address", "127.0.0.1:0"]

    def start(*arguments):
        return subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *shared], cwd=folder, stderr=subprocess.DEVNULL
        )

    scheduler = start("scheduler", "--port", "0")
    workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        with Client(scheduler_file=folder / "scheduler.json", timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            yield client, workers
    finally:
        for process in [*workers, scheduler]:
            process.kill()
            process.wait()


def test_a_thousand_ranks_on_dask_equal_reading_them_together(cluster, tmp_path, command_line):
    client, _ = cluster
    job = write_job(tmp_path / "job", 1024, straggler=700)
    run = tracedrop.open(job, executor=client.get_executor())
    assert_equal_runs(run, tracedrop.open(job))
    assert all(row["percentiles_estimated"] for row in run.table("kernels"))
    [straggler] = [finding for finding in run.findings if finding["rule"] == "straggler"]
    assert straggler["numbers"]["rank"] == 700

    run.save(tmp_path / "summary.json")
    steps = command_line("sql", "select count(distinct rank) as n from rank_steps", tmp_path / "summary.json", "--json")
    assert json.loads(steps.stdout) == [{"n": 1024}]


def test_an_unreadable_rank_is_named_and_stops_the_gate(cluster, tmp_path, command_line):
    client, _ = cluster
    whole = write_job(tmp_path / "whole", 4)
    damaged = Path(shutil.copytree(whole, tmp_path / "damaged"))
    (damaged / "rank-2.json").write_bytes(b"\x1f\x8b\x08 no gzip")
    with pytest.warns(tracedrop.NoticeWarning, match="rank-2.json: It is left out"):
        run = tracedrop.open(damaged, executor=client)
    assert run.ranks == [0, 1, 3]
    with pytest.raises(tracedrop.Error, match=r"incomplete.*rank-2\.json"):
        tracedrop.compare(tracedrop.open(whole), run).is_over(5)
    run.save(tmp_path / "summary.json")
    assert command_line("diff", whole, tmp_path / "summary.json", "--fail-over", "5").returncode == 2
    with pytest.raises(tracedrop.Error, match="no such file"):
        tracedrop.open(tmp_path / "nowhere", executor=client)


def test_a_killed_worker_loses_nothing(cluster, tmp_path):
    client, workers = cluster
    job = write_job(tmp_path / "job", 200, straggler=3)

    def kill_a_worker(_done, _total):
        workers[0].kill()

    run = tracedrop.open(job, executor=client.get_executor(), progress=kill_a_worker)
    assert len(client.nthreads()) == 1
    assert_equal_runs(run, tracedrop.open(job))


def test_a_file_on_which_the_executor_gives_up_is_named(job):
    class GivesUp(ThreadPoolExecutor):
        def submit(self, function, *arguments):
            def fail():
                raise MemoryError

            is_doomed = isinstance(arguments[1], bytes) and b"rank-1.json" in arguments[1]
            return super().submit(fail) if is_doomed else super().submit(function, *arguments)

    with GivesUp() as executor, pytest.warns(tracedrop.NoticeWarning, match="rank-1.json.*MemoryError"):
        assert tracedrop.open(job, executor=executor).ranks == [0]


def test_processes_read_archives_and_keep_recordings_apart(tmp_path):
    write_job(tmp_path / "jobs/first", 3)
    packed = write_job(tmp_path / "second", 3, slowdown=2)
    shutil.make_archive(str(tmp_path / "jobs/second"), "gztar", packed)
    options = {"classes": {"mine": "gemm"}}
    with ProcessPoolExecutor(2) as executor:
        runs = tracedrop.open_all(tmp_path / "jobs", executor=executor, **options)
    assert [run.totals["step_ns"] for run in runs] == [2_000_000, 4_000_000]
    for merged, together in zip(runs, tracedrop.open_all(tmp_path / "jobs", **options)):
        assert_equal_runs(merged, together)
    with pytest.raises(tracedrop.Error, match="A summary holds no single events"):
        runs[0].sql("select * from launches")


def test_every_format_reads_alike_through_an_executor():
    with ThreadPoolExecutor(2) as executor, warnings.catch_warnings():
        warnings.simplefilter("ignore", tracedrop.NoticeWarning)
        merged, together = tracedrop.open_all(FIXTURES, executor=executor), tracedrop.open_all(FIXTURES)
    assert len(merged) == len(together) > 3
    for pair in zip(merged, together):
        assert_equal_runs(*pair)
