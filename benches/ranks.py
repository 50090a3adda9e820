"""Reads a job through a Dask cluster on loopback, and prints what that took: ranks.py FOLDER WORKERS SUMMARY"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time

from distributed import Client

import tracedrop


def main(folder: str, workers: int, summary: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        scheduler_file = os.path.join(scratch, "scheduler.json")
        shared = ["--host", "127.0.0.1", "--scheduler-file", scheduler_file, "--no-dashboard"]
        shared += ["--dashboard-address", "127.0.0.1:0"]
        commands = [["scheduler", "--port", "0"]] + [["worker", "--nthreads", "1", "--no-nanny"]] * workers
        processes = [
            subprocess.Popen([sys.executable, "-m", "dask", *command, *shared], cwd=scratch, stderr=subprocess.DEVNULL)
            for command in commands
        ]
        try:
            with Client(scheduler_file=scheduler_file, timeout=120) as client:
                client.wait_for_workers(workers, timeout=120)
                start = time.perf_counter()
                run = tracedrop.open(folder, executor=client.get_executor(), progress=False)
                run.save(summary)
                seconds = time.perf_counter() - start
        finally:
            for process in processes:
                process.kill()
                process.wait()

    result = {"seconds": seconds, "ranks": len(run.ranks), "kernel_ns": run.totals["kernel_ns"]}
    result["driver_bytes"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    result["summary_bytes"] = os.path.getsize(summary)
    print(json.dumps(result))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3])
