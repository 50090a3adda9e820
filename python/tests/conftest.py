import subprocess
import sys

import pytest

from traces import write_job


@pytest.fixture
def job(tmp_path):
    return write_job(tmp_path / "job", 2)


@pytest.fixture
def command_line():
    def run(*arguments):
        command = [sys.executable, "-m", "tracedrop", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    return run
