"""Runs, tables and comparisons, held against the command line."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tracedrop
from traces import rank_trace, write_job


def test_a_run_says_what_the_command_line_says(job, command_line):
    run = tracedrop.open(job)
    [saved] = json.loads(command_line("summary", job, "--json").stdout)["runs"]
    assert (run.name, run.format, run.ranks) == ("job", "pytorch", [0, 1])
    assert run.totals["launches"] == 54
    assert (run.totals, run.findings, run.notices) == (saved["totals"], saved["findings"], [])
    assert str(run) == command_line("summary", job).stdout.rstrip()
    assert list(run.table("launches")) == json.loads(command_line("table", "launches", job, "--json").stdout)
    assert tracedrop.open(sorted(job.iterdir())).totals == run.totals


def test_every_table_is_an_arrow_stream_of_its_rows(job):
    run = tracedrop.open(job)
    assert {"launches", "events", "phases", "steps"} <= set(run.tables)
    for name in run.tables:
        table = run.table(name)
        assert pa.table(table).to_pylist() == list(table), name
    schema = pa.table(run.table("steps")).schema
    types = [schema.field(name).type for name in ("name", "total_ns", "mean_ns", "whole")]
    assert types == [pa.large_string(), pa.int64(), pa.float64(), pa.bool_()]
    assert pa.table(run.table("waves")).num_rows == 0


def test_pandas_and_polars_take_a_table_as_it_is(job):
    run = tracedrop.open(job)
    result = run.sql("select rank, sum(duration_ns) as total_ns from launches group by rank")
    for frame in (pl.DataFrame(result), pd.DataFrame(result), pd.DataFrame.from_arrow(result)):
        assert list(frame.columns) == result.columns == ["rank", "total_ns"]
        assert frame["total_ns"].sum() == run.totals["kernel_ns"]
    assert "ms" in repr(result)


def test_it_imports_no_other_package(job):
    script = f"import sys, tracedrop; print(len(list(tracedrop.open({str(job)!r}).table('kernels'))), *sys.modules)"
    count, *modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert count == "2"
    assert not {"pandas", "polars", "pyarrow", "numpy", "anywidget"} & set(modules)


def test_filters_and_classes_reach_tables_and_queries(job):
    run = tracedrop.open(job, classes={"mine": "gemm"})
    narrowed = run.filter(step="ProfilerStep#2").filter(rank=1)
    assert (narrowed.totals["launches"], run.totals["launches"]) == (9, 54)
    assert list(narrowed.sql("select count(*) as n from launches where class = 'mine'")) == [{"n": 8}]
    assert run.filter(range=(0, 1e6)).totals["launches"] == 18
    with pytest.raises(tracedrop.Error, match="job has no step 7"):
        run.filter(step="7")


def test_a_comparison_gates_and_a_query_joins_a_baseline(tmp_path, job, command_line):
    slow = write_job(tmp_path / "slow", 2, slowdown=1.5)
    before, after = tracedrop.open(job), tracedrop.open(slow)
    comparison = tracedrop.compare(before, after)
    printed = json.loads(command_line("diff", job, slow, "--json").stdout)
    assert (comparison.totals, comparison.findings) == (printed["totals"], printed["findings"])
    assert list(comparison.table("kernels")) == printed["tables"]["kernels"]
    assert (comparison.headline, comparison.is_over(49), comparison.is_over(51)) == ("step_ns", True, False)

    query = "select a.step_ns - b.step_ns as change_ns from totals a, baseline.totals b"
    assert list(after.sql(query, baseline=before)) == [{"change_ns": 1_000_000}]
    assert list(before.sql(query, baseline=after)) == [{"change_ns": -1_000_000}]
    assert list(after.sql(query, baseline=after.filter(rank=0))) == [{"change_ns": 0}]


def test_errors_have_the_messages_of_the_command_line(tmp_path, job, command_line):
    (tmp_path / "empty.json").touch()
    run = tracedrop.open(job)
    failures = [
        (lambda: tracedrop.open(tmp_path / "nowhere"), ["summary", tmp_path / "nowhere"]),
        (lambda: tracedrop.open(tmp_path / "empty.json"), ["summary", tmp_path / "empty.json"]),
        (lambda: run.table("nope"), ["table", "nope", job]),
        (lambda: run.sql("select nope from kernels"), ["sql", "select nope from kernels", job]),
        (lambda: run.sql("delete from kernels"), ["sql", "delete from kernels", job]),
    ]
    for fail, arguments in failures:
        with pytest.raises(tracedrop.Error) as caught:
            fail()
        printed = command_line(*arguments)
        assert (printed.returncode, printed.stderr) == (2, f"error: {caught.value}\n")


def test_several_runs_must_be_asked_for_and_damage_warns(tmp_path):
    for name in ("a", "b"):
        write_job(tmp_path / name, 1, steps=2 if name == "a" else 3)
    with pytest.raises(tracedrop.Error, match="There are 2 runs"):
        tracedrop.open(tmp_path)
    assert [run.totals["launches"] for run in tracedrop.open_all(tmp_path)] == [18, 27]
    assert tracedrop.open(tmp_path, merge=True).totals["launches"] == 45

    (tmp_path / "cut.json").write_text(rank_trace()[:3000])
    with pytest.warns(tracedrop.NoticeWarning, match="cut.json"):
        assert "cut-short" in [notice["code"] for notice in tracedrop.open(tmp_path / "cut.json").notices]


class Recording:
    is_saved = False


class Profile:
    """Behaves as `torch.profiler.profile` does: each cycle has its own recording, which can be exported once."""

    profiler = None

    def record(self, trace):
        self.profiler, self.trace = Recording(), trace
        return self

    def export_chrome_trace(self, path):
        if self.profiler.is_saved:
            raise RuntimeError("Trace is already saved.")
        self.profiler.is_saved = True
        Path(path).write_text(self.trace)


def test_a_profile_opens_and_opens_again():
    profile = Profile()
    with pytest.raises(tracedrop.Error, match="recorded nothing"):
        tracedrop.open(profile)
    for steps in (2, 3):
        profile.record(rank_trace(steps=steps))
        assert [tracedrop.open(profile).totals["launches"] for _ in range(2)] == [9 * steps] * 2


@pytest.mark.parametrize("summaries_only", [False, True])
def test_the_handler_writes_a_run_for_each_cycle(tmp_path, capsys, summaries_only):
    for rank in (0, 1):
        handler = tracedrop.TraceHandler(tmp_path, summaries_only=summaries_only)
        for steps in (2, 3):
            handler(Profile().record(rank_trace(rank, 2, steps=steps)))
        assert handler.run.ranks == [rank]
    assert capsys.readouterr().err.count("Kernel time") >= 2
    cycles = [tracedrop.open(tmp_path / name) for name in ("cycle-1", "cycle-2")]
    assert [(run.ranks, run.totals["launches"]) for run in cycles] == [([0, 1], 36), ([0, 1], 54)]
    assert ("launches" in cycles[0].tables) != summaries_only

    with pytest.warns(tracedrop.NoticeWarning, match="empty"):
        handler(Profile().record(""))
    assert handler.run is None
