"""Times one tool's kernel and temporal breakdowns of a job, without its imports: breakdowns.py tracedrop|hta FOLDER"""

import json
import os
import sys
import time

from hta.trace_analysis import TraceAnalysis

import tracedrop


def with_tracedrop(folder: str) -> dict[str, float]:
    run = tracedrop.open(folder, progress=False)
    kernels, _classes, devices = (list(run.table(name)) for name in ("kernels", "classes", "devices"))
    return {"ranks": len(devices), "kernel_ns": sum(kernel["total_ns"] for kernel in kernels)}


def with_hta(folder: str) -> dict[str, float]:
    analysis = TraceAnalysis(trace_dir=folder)
    analysis.get_gpu_kernel_breakdown(visualize=False)
    return {"ranks": len(analysis.get_temporal_breakdown(visualize=False))}


def cpu_seconds() -> float:
    used = os.times()
    return used.user + used.system + used.children_user + used.children_system


if __name__ == "__main__":
    start, cpu_start = time.perf_counter(), cpu_seconds()
    result = {"tracedrop": with_tracedrop, "hta": with_hta}[sys.argv[1]](sys.argv[2])
    print(json.dumps({**result, "seconds": time.perf_counter() - start, "cpu_seconds": cpu_seconds() - cpu_start}))
