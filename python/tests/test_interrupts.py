"""Long work leaves the GIL free, shows its progress, and stops on Ctrl-C."""

import gzip
import json
import os
import signal
import threading

import pytest

import tracedrop
from traces import event

ENDLESS_QUERY = "with recursive up(n) as (select 1 union all select n + 1 from up) select count(*) from up"


def press_ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)


def test_ctrl_c_from_another_thread_stops_a_query_and_the_run_stays(job):
    run = tracedrop.open(job)
    # The timer's thread could not run if the query held the GIL.
    threading.Timer(0.3, press_ctrl_c).start()
    with pytest.raises(KeyboardInterrupt):
        run.sql(ENDLESS_QUERY)
    assert list(run.sql("select count(*) as n from launches")) == [{"n": 54}]


@pytest.fixture(scope="module")
def long_trace(tmp_path_factory):
    """Unpacks to 2 GB, which no test waits for."""
    path = tmp_path_factory.mktemp("long") / "trace.json.gz"
    events = "".join(json.dumps(event("kernel", "gemm", start * 7, 5, stream=7)) + "," for start in range(10_000))
    path.write_bytes(gzip.compress(b'{"traceEvents": [') + gzip.compress(events.encode()) * 2000)
    return path


def test_reading_shows_progress_and_stops_on_ctrl_c(long_trace):
    seen = []

    def on_progress(read, total):
        seen.append((read, total))
        if len(set(seen)) == 2:
            threading.Thread(target=press_ctrl_c).start()

    with pytest.raises(KeyboardInterrupt):
        tracedrop.open(long_trace, progress=on_progress)
    assert seen == sorted(seen)
    assert seen[0][0] < seen[-1][0] < seen[-1][1] == long_trace.stat().st_size


def test_the_line_of_progress_is_shown_and_cleared(long_trace, capsys):
    threading.Timer(1.5, press_ctrl_c).start()
    with pytest.raises(KeyboardInterrupt):
        tracedrop.open(long_trace, progress=True)
    shown = capsys.readouterr().err
    assert shown.startswith("\rReading… ")
    assert shown.endswith(" \r")
